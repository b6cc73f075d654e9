#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "system/files.h"
#include "system/windows/win32.h"

namespace sprat::system {
namespace {

[[noreturn]] void fail_writing(const std::string& path, DWORD error) {
  fail(tr("{}: cannot write: {}.", printable(path), win32::describe(error)));
}

/// -1 if it fails.
std::intptr_t open_to_append(const std::string& path, DWORD creation) {
  return ::HandleToLong(::CreateFileW(win32::long_path(path).c_str(), FILE_APPEND_DATA,
                                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                      nullptr, creation, FILE_ATTRIBUTE_NORMAL, nullptr));
}

/// The length of the longest start of `path` that exists. 0 if not even its drive does.
std::size_t existing_part(const std::wstring& path) {
  for (std::size_t end = path.size(); end > 0 && end != std::wstring::npos;) {
    const std::wstring part = path.substr(0, end);
    if (win32::is_folder(part + L'\\') || win32::is_file(part)) return end;
    end = path.rfind(L'\\', end - 1);
  }
  return 0;
}

}  // namespace

LogFile::LogFile(const std::string& folder, const std::string& stem) {
  check_log_folder(folder);
  const std::wstring path = win32::long_path(folder);
  for (std::size_t end = existing_part(path); end < path.size();) {
    end = std::min(path.find(L'\\', end + 1), path.size());
    if (!::CreateDirectoryW(path.substr(0, end).c_str(), nullptr) &&
        ::GetLastError() != ERROR_ALREADY_EXISTS) {
      fail_writing(folder, ::GetLastError());
    }
  }
  for (unsigned serial = 0; handle_ < 0; ++serial) {
    path_ = fmt::format("{}\\{}{}", folder, stem, serial);
    handle_ = open_to_append(path_, CREATE_NEW);
    if (handle_ < 0 && ::GetLastError() != ERROR_FILE_EXISTS)
      fail_writing(folder, ::GetLastError());
  }
}

LogFile::LogFile(const std::string& path)
    : path_(path), handle_(open_to_append(path, OPEN_EXISTING)) {
  if (handle_ < 0) fail_writing(path, ::GetLastError());
}

LogFile::~LogFile() { ::CloseHandle(win32::as_handle(handle_)); }

void LogFile::append(std::string_view bytes) {
  const DWORD error = win32::write_all(win32::as_handle(handle_), bytes);
  if (error != ERROR_SUCCESS) fail_writing(path_, error);
}

void check_log_folder(const std::string& folder) {
  if (folder.empty()) fail_usage(tr("an output folder's path is empty."));
  if (folder == "-")
    fail_usage(tr("a folder of logs cannot be standard output."), tr("Name a folder."));
  const std::wstring path = win32::long_path(folder);
  const std::wstring nearest = path.substr(0, existing_part(path));
  if (nearest.empty() || win32::is_device(path)) fail_writing(folder, ERROR_PATH_NOT_FOUND);
  if (!win32::is_folder(nearest + L'\\')) {
    fail(tr("{}: cannot write: {} is not a folder.", printable(folder),
            printable(win32::utf8(nearest))));
  }
  if (path.find_first_of(L"<>:\"|?*", nearest.size()) != std::wstring::npos) {
    fail_writing(folder, ERROR_INVALID_NAME);
  }
  const DWORD right = nearest.size() + 1 >= path.size() ? FILE_ADD_FILE : FILE_ADD_SUBDIRECTORY;
  const win32::Handle probe(::CreateFileW(
      (nearest + L'\\').c_str(), right, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
      nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (!probe && ::GetLastError() == ERROR_ACCESS_DENIED) fail_writing(folder, ERROR_ACCESS_DENIED);
}

std::string process_signature() {
  std::string host = variable("COMPUTERNAME").value_or("unknown");
  const auto is_unsafe = [](char c) {
    return c <= ' ' || c > '~' || std::string_view("<>:\"/\\|?*").find(c) != std::string::npos;
  };
  std::ranges::replace_if(host, is_unsafe, '_');
  return fmt::format("{}.{}", host, ::GetCurrentProcessId());
}

}  // namespace sprat::system
