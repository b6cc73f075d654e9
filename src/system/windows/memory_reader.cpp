#include "system/memory_reader.h"

#include <bit>

#include "system/windows/win32.h"

namespace sprat::system {

MemoryReader::MemoryReader(ProcessId id)
    : handle_(::HandleToLong(::OpenProcess(PROCESS_VM_READ, FALSE, static_cast<DWORD>(id)))) {
  if (handle_ == 0 && ::GetLastError() == ERROR_ACCESS_DENIED) {
    refusal_ = win32::describe(ERROR_ACCESS_DENIED);
  }
}

MemoryReader::~MemoryReader() {
  if (handle_ != 0) ::CloseHandle(win32::as_handle(handle_));
}

bool MemoryReader::read(std::uint64_t address, std::span<std::byte> bytes) const {
  return ::ReadProcessMemory(win32::as_handle(handle_), std::bit_cast<const void*>(address),
                             bytes.data(), bytes.size(), nullptr) != 0;
}

}  // namespace sprat::system
