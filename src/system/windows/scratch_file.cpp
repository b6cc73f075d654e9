#include "system/windows/win32.h"

// It needs windows.h before it.
#include <winioctl.h>

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/language.h"
#include "system/scratch_file.h"

namespace sprat::system {
namespace {

std::string last_fault() { return win32::describe(::GetLastError()); }

OVERLAPPED position(std::uint64_t offset) {
  OVERLAPPED at{};
  at.Offset = static_cast<DWORD>(offset);
  at.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return at;
}

DWORD piece_of(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24));
}

}  // namespace

// It has a name for as long as it is open, but nobody else may open it.
std::string ScratchFile::open() {
  while (handle_ < 0) {
    const std::string path = fmt::format("{}\\.sprat-{:08x}.tmp", folder_, std::random_device()());
    handle_ = ::HandleToLong(
        ::CreateFileW(win32::long_path(path).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                      CREATE_NEW, FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    if (handle_ < 0 && ::GetLastError() != ERROR_FILE_EXISTS) return last_fault();
  }
  // Or a write far past the end would first fill the gap with zeros.
  DWORD unused = 0;
  ::DeviceIoControl(win32::as_handle(handle_), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &unused,
                    nullptr);
  return {};
}

ScratchFile::~ScratchFile() {
  if (!mapped_.empty()) ::UnmapViewOfFile(mapped_.data());
  ::CloseHandle(win32::as_handle(handle_));
}

void ScratchFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (DWORD count = 0; !bytes.empty(); offset += count, bytes = bytes.subspan(count)) {
    OVERLAPPED at = position(offset);
    if (!::WriteFile(win32::as_handle(handle_), bytes.data(), piece_of(bytes.size()), &count,
                     &at)) {
      fail_because(last_fault());
    }
  }
}

void ScratchFile::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  for (DWORD count = 0; !bytes.empty(); offset += count, bytes = bytes.subspan(count)) {
    OVERLAPPED at = position(offset);
    if (!::ReadFile(win32::as_handle(handle_), bytes.data(), piece_of(bytes.size()), &count, &at) &&
        ::GetLastError() != ERROR_HANDLE_EOF) {
      fail_because(last_fault());
    }
    if (count == 0) fail_because(tr("some of it is gone"));
  }
}

std::string_view ScratchFile::map(std::size_t size) {
  const win32::Handle mapping(
      ::CreateFileMappingW(win32::as_handle(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* address =
      mapping ? ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  if (address == nullptr) fail_because(last_fault());
  return mapped_ = {static_cast<const char*>(address), size};
}

}  // namespace sprat::system
