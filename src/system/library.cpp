// The order of the search. Loading, and the places to look, are each system's own.
#include "system/library.h"

#include <mutex>
#include <optional>

#include "system/environment.h"
#include "system/files.h"

namespace sprat::system {
namespace {

std::mutex added_lock;
std::vector<std::string> added_folders;

}  // namespace

Library::Library(const std::vector<std::string>& names) {
  const auto look_in = [&](const std::vector<std::string>& folders, const std::string& name) {
    for (const std::string& folder : folders) {
      const std::string path = path_text(as_path(folder) / as_path(name));
      if (handle_ == nullptr && is_regular_file(path)) open(path);
    }
  };
  const std::vector<std::string> preferred = folders_in("SPRAT_LIBRARY_PATH");
  for (const std::string& name : names) look_in(preferred, name);
  std::optional<std::vector<std::string>> others;  // Listing them reads the disk.
  for (const std::string& name : names) {
    if (handle_ == nullptr) open(name);
    if (handle_ != nullptr) return;
    if (!others) others = library_folders();
    look_in(*others, name);
  }
}

void add_library_folder(const std::string& folder) {
  const std::lock_guard lock(added_lock);
  added_folders.push_back(folder);
}

std::vector<std::string> library_folders() {
  std::vector<std::string> folders = usual_library_folders();
  const std::lock_guard lock(added_lock);
  folders.insert(folders.begin(), added_folders.begin(), added_folders.end());
  return folders;
}

}  // namespace sprat::system
