#include <dlfcn.h>

#include <filesystem>

#include "system/environment.h"
#include "system/library.h"

namespace sprat::system {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

}  // namespace

void Library::open(const std::string& path) {
  handle_ = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) {
    folder_ = fs::path(path).parent_path();
    fault_.clear();
    return;
  }
  const std::string fault = ::dlerror();
  if (!fault.starts_with(path + ": cannot open shared object file: No such")) fault_ = fault;
}

void* Library::address(const char* name) const {
  return handle_ != nullptr ? ::dlsym(handle_, name) : nullptr;
}

std::vector<std::string> usual_library_folders() {
  std::vector<std::string> folders;
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const fs::path& python : entries_of(prefix / "lib")) {
    if (!python.filename().string().starts_with("python3")) continue;
    for (const fs::path& wheel : entries_of(python / "site-packages" / "nvidia"))
      folders.push_back(wheel / "lib");
  }
  for (const std::string& toolkit : folders_in("CUDA_PATH")) folders.push_back(toolkit + "/lib64");
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

}  // namespace sprat::system
