// What every Windows file of this folder needs: handles, UTF-16, long paths and errors.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace sprat::system::win32 {

inline constexpr std::size_t page_size = 4096;

/// Owns a handle. Windows has two values for none, and both become null.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE value) : value_(value == INVALID_HANDLE_VALUE ? nullptr : value) {}
  Handle(Handle&& other) noexcept : value_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() { close(); }

  explicit operator bool() const { return value_ != nullptr; }
  HANDLE get() const { return value_; }
  HANDLE release() { return std::exchange(value_, nullptr); }
  void close() {
    if (value_ != nullptr) ::CloseHandle(release());
  }

 private:
  HANDLE value_ = nullptr;
};

/// The portable classes keep a handle as a number, of which only 32 bits count.
inline HANDLE as_handle(std::intptr_t number) { return ::LongToHandle(static_cast<LONG>(number)); }

/// Another handle to the same thing. Null if `handle` is none.
Handle duplicate(HANDLE handle, bool inheritable = false);

std::wstring wide(std::string_view text);
std::string utf8(std::wstring_view text);

/// For the calls that fill a buffer and return the length, or else the size that they need.
template <typename Fill>
std::wstring fetch_text(const Fill& fill) {
  std::wstring text(MAX_PATH, L'\0');
  while (true) {
    const std::size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
    const bool fits = length < text.size();
    text.resize(fits ? length : 2 * length);
    if (fits) return text;
  }
}

/// Absolute, and marked so that it may be longer than 260 characters where it needs to be.
std::wstring long_path(std::string_view path);

// These take what `long_path` gives.
/// NUL, CON, a named pipe and their like.
bool is_device(const std::wstring& path);
bool is_file(const std::wstring& path);
bool is_folder(const std::wstring& path);
/// What stands before the last backslash, with that.
std::wstring folder_of(const std::wstring& path);

/// The file of this program, or of a library that is loaded.
std::wstring module_path(HMODULE module = nullptr);

/// The system's words for an error, without a full stop.
std::string describe(DWORD error);

// These return the error, or ERROR_SUCCESS.
DWORD write_all(HANDLE file, std::string_view bytes);
DWORD write_console(HANDLE console, std::string_view text);

bool is_console(HANDLE handle);

/// Rounded up, for a wait. Infinity is INFINITE.
DWORD milliseconds(double seconds);

/// Windows counts time in units of 100 ns.
inline double seconds_of(std::int64_t ticks) { return static_cast<double>(ticks) * 1e-7; }

/// Of all its threads, in the kernel and outside it. With GetThreadTimes, of one thread.
double cpu_seconds(HANDLE handle, decltype(&::GetProcessTimes) ask = ::GetProcessTimes);

/// What `QueryInformationJobObject` gives, or zeros. A null job is this process's own.
template <typename Information>
Information ask_job(HANDLE job, JOBOBJECTINFOCLASS kind) {
  Information answer{};
  ::QueryInformationJobObject(job, kind, &answer, sizeof answer, nullptr);
  return answer;
}

}  // namespace sprat::system::win32
