#include "system/posix/posix.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "base/language.h"

namespace sprat::system {

std::string describe(int error) {
  // The system's words for the usual causes. Any other stays in English.
  [[maybe_unused]] static constexpr const char* usual[] = {
      tr_later("No such file or directory"),
      tr_later("Permission denied"),
      tr_later("Operation not permitted"),
      tr_later("Is a directory"),
      tr_later("Not a directory"),
      tr_later("No space left on device"),
      tr_later("Disk quota exceeded"),
      tr_later("Read-only file system"),
      tr_later("File too large"),
      tr_later("File name too long"),
      tr_later("Input/output error"),
      tr_later("Broken pipe"),
      tr_later("Too many open files"),
      tr_later("Too many levels of symbolic links"),
      tr_later("Cannot allocate memory"),
      tr_later("Exec format error"),
      tr_later("Bad file descriptor")};
  return std::string(translated(std::generic_category().message(error)));
}

int past_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(descriptor);
  return moved;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace sprat::system
