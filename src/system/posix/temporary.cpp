// A temporary file is locked for as long as its writer lives, so one that is not locked is stale.
#include "system/posix/temporary.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <filesystem>
#include <utility>

#include "system/files.h"
#include "system/posix/posix.h"

namespace sprat::system {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".sprat-";
constexpr std::string_view suffix = ".tmp";
/// Another machine's locks may not show here, so its files are left until they are this old.
constexpr std::time_t stale_seconds = std::time_t{24} * 60 * 60;

std::string fresh_path(const std::string& folder) {
  static std::atomic<unsigned> serial = 0;
  return fmt::format("{}/{}{}-{}{}", folder, prefix, process_signature(), serial++, suffix);
}

void remove_if_abandoned(const fs::path& path, bool from_this_machine) {
  const int file = ::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return;
  struct stat status {};
  if (::flock(file, LOCK_EX | LOCK_NB) == 0 && ::fstat(file, &status) == 0 && status.st_nlink > 0 &&
      (from_this_machine || std::time(nullptr) - status.st_mtime > stale_seconds))
    ::unlink(path.c_str());
  ::close(file);
}

void remove_stale_files(const std::string& folder) {
  thread_local std::string last;
  if (std::exchange(last, folder) == folder) return;
  const std::string signature = process_signature();
  const std::string own = std::string(prefix) + signature.substr(0, signature.rfind('.') + 1);
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with(prefix) && name.ends_with(suffix))
      remove_if_abandoned(entry->path(), name.starts_with(own));
  }
}

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

int open_unnamed([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  const int file =
      past_standard_streams(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (file < 0 || ::access(link_to(file).c_str(), F_OK) == 0) return file;
  ::close(file);  // Without /proc it could never be given a name.
#endif
  return -1;
}

void lock(int file) {
  while (::flock(file, LOCK_EX) != 0 && errno == EINTR) continue;
}

}  // namespace

int open_temporary(const std::string& folder, std::string& path) {
  remove_stale_files(folder);
  if (const int file = open_unnamed(folder); file >= 0) {
    lock(file);
    return file;
  }
  while (true) {
    const std::string name = fresh_path(folder);
    const int file =
        past_standard_streams(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) return file;
    lock(file);
    if (::access(name.c_str(), F_OK) == 0) {
      path = name;
      return file;
    }
    ::close(file);  // Another process swept it away before it was locked.
  }
}

bool name_temporary(int descriptor, const std::string& folder, std::string& path) {
  while (path.empty()) {
    const std::string name = fresh_path(folder);
    if (::linkat(AT_FDCWD, link_to(descriptor).c_str(), AT_FDCWD, name.c_str(),
                 AT_SYMLINK_FOLLOW) == 0) {
      path = name;
    } else if (errno != EEXIST) {
      return false;
    }
  }
  return true;
}

}  // namespace sprat::system
