#include "system/windows/win32.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/text.h"

namespace sprat::system::win32 {

Handle duplicate(HANDLE handle, bool inheritable) {
  HANDLE copy = nullptr;
  // INVALID_HANDLE_VALUE also stands for this process.
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) return {};
  ::DuplicateHandle(::GetCurrentProcess(), handle, ::GetCurrentProcess(), &copy, 0,
                    inheritable ? TRUE : FALSE, DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

std::wstring wide(std::string_view text) {
  if (text.empty()) return {};
  const auto size = static_cast<int>(text.size());
  std::wstring result(text.size(), L'\0');
  result.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

std::string utf8(std::wstring_view text) {
  if (text.empty()) return {};
  const auto size = static_cast<int>(text.size());
  std::string result(3 * text.size(), '\0');
  result.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size,
                                      nullptr, nullptr));
  return result;
}

std::wstring long_path(std::string_view path) {
  std::wstring given = wide(path);
  if (given.starts_with(LR"(\\?\)")) return given;
  std::wstring full = fetch_text([&](wchar_t* text, DWORD size) {
    return ::GetFullPathNameW(given.c_str(), size, text, nullptr);
  });
  if (full.empty()) return given;
  constexpr std::size_t longest_folder = MAX_PATH - 13;
  if (full.size() <= longest_folder || is_device(full)) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

bool is_device(const std::wstring& path) {
  const bool on_drive = path.size() > 7 && path[5] == L':' && path[6] == L'\\';
  return path.starts_with(LR"(\\.\)") && !on_drive;
}

bool is_file(const std::wstring& path) {
  // A failure sets every bit.
  return (::GetFileAttributesW(path.c_str()) & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

bool is_folder(const std::wstring& path) {
  const DWORD attributes = ::GetFileAttributesW(path.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::wstring folder_of(const std::wstring& path) { return path.substr(0, path.rfind(L'\\') + 1); }

std::wstring module_path(HMODULE module) {
  return fetch_text(
      [&](wchar_t* text, DWORD size) { return ::GetModuleFileNameW(module, text, size); });
}

std::string describe(DWORD error) {
  std::array<wchar_t, 512> text{};
  // In the language of the rest of the message, where the system has that.
  const DWORD own = current_language() == Language::chinese
                        ? MAKELANGID(LANG_CHINESE, SUBLANG_CHINESE_SIMPLIFIED)
                        : MAKELANGID(LANG_ENGLISH, SUBLANG_ENGLISH_US);
  for (const DWORD language : {own, DWORD{0}}) {
    const DWORD length = ::FormatMessageW(
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
        nullptr, error, language, text.data(), static_cast<DWORD>(text.size()), nullptr);
    std::string words = without_full_stop(trim(utf8({text.data(), length})));
    if (!words.empty()) return words;
  }
  return tr("error {}", error);
}

DWORD write_all(HANDLE file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 24));
    DWORD written = 0;
    if (!::WriteFile(file, bytes.data(), size, &written, nullptr)) return ::GetLastError();
    bytes.remove_prefix(written);
  }
  return ERROR_SUCCESS;
}

DWORD write_console(HANDLE console, std::string_view text) {
  const std::wstring whole = wide(text);
  for (std::wstring_view rest = whole; !rest.empty();) {
    auto size = static_cast<DWORD>(std::min<std::size_t>(rest.size(), 8192));
    if (size < rest.size() && IS_HIGH_SURROGATE(rest[size - 1])) --size;
    DWORD written = 0;
    if (!::WriteConsoleW(console, rest.data(), size, &written, nullptr)) return ::GetLastError();
    rest.remove_prefix(written);
  }
  return ERROR_SUCCESS;
}

bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle, &mode) != 0;
}

DWORD milliseconds(double seconds) {
  return static_cast<DWORD>(std::clamp<double>(std::ceil(seconds * 1000), 0, INFINITE));
}

double cpu_seconds(HANDLE handle, decltype(&::GetProcessTimes) ask) {
  FILETIME created{};
  FILETIME ended{};
  FILETIME kernel{};
  FILETIME user{};
  ask(handle, &created, &ended, &kernel, &user);
  const auto ticks = [](FILETIME time) {
    return std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
  };
  return seconds_of(ticks(kernel) + ticks(user));
}

}  // namespace sprat::system::win32
