// The file stays with the program that it was opened for, whoever has the process's id later.
#include "system/memory_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "system/posix/posix.h"

namespace sprat::system {

MemoryReader::MemoryReader(ProcessId id)
    : handle_(::open(fmt::format("/proc/{}/mem", id).c_str(), O_RDONLY | O_CLOEXEC)) {
  if (handle_ < 0 && (errno == EACCES || errno == EPERM)) refusal_ = describe();
}

MemoryReader::~MemoryReader() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

bool MemoryReader::read(std::uint64_t address, std::span<std::byte> bytes) const {
  return ::pread(static_cast<int>(handle_), bytes.data(), bytes.size(),
                 static_cast<off_t>(address)) == static_cast<ssize_t>(bytes.size());
}

}  // namespace sprat::system
