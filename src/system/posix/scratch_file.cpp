#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "base/language.h"
#include "system/posix/posix.h"
#include "system/scratch_file.h"

namespace sprat::system {

std::string ScratchFile::open() {
#ifdef O_TMPFILE
  handle_ =
      past_standard_streams(::open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (handle_ >= 0) return {};
#endif
  // Some file systems need a name for an instant. A kill just then leaves an empty file.
  std::string name = folder_ + "/.sprat-XXXXXX";
  handle_ = past_standard_streams(::mkostemp(name.data(), O_CLOEXEC));
  if (handle_ < 0) return describe();
  ::unlink(name.c_str());
  return {};
}

ScratchFile::~ScratchFile() {
  if (!mapped_.empty()) ::munmap(const_cast<char*>(mapped_.data()), mapped_.size());
  ::close(static_cast<int>(handle_));
}

void ScratchFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(static_cast<int>(handle_), &bytes[done], bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_because(describe());
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void ScratchFile::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pread(static_cast<int>(handle_), &bytes[done], bytes.size() - done,
                                  static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_because(describe());
    if (count == 0) fail_because(tr("some of it is gone"));
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

std::string_view ScratchFile::map(std::size_t size) {
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, static_cast<int>(handle_), 0);
  if (address == MAP_FAILED) fail_because(describe());
  return mapped_ = {static_cast<const char*>(address), size};
}

}  // namespace sprat::system
