#include <fmt/core.h>

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "system/windows/win32.h"

namespace sprat::system {

namespace {

using win32::Handle;

constexpr std::size_t block_size = std::size_t{1} << 16;
constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// It opens folders too.
Handle open_existing(const std::wstring& path, DWORD access) {
  return Handle(::CreateFileW(path.c_str(), access, share_all, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

Handle open_input(const std::string& path) {
  if (path != "-") return open_existing(win32::long_path(path), GENERIC_READ);
  ::SetLastError(ERROR_INVALID_HANDLE);
  return win32::duplicate(::GetStdHandle(STD_INPUT_HANDLE));
}

bool is_missing(DWORD error) {
  return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND;
}

/// Virus scanners and indexers hold a new file for a moment. Returns the last error.
template <typename Attempt>
DWORD with_retries(const Attempt& attempt) {
  for (DWORD pause = 1;; pause *= 2) {
    if (attempt()) return ERROR_SUCCESS;
    const DWORD error = ::GetLastError();
    if ((error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED) || pause > 512) {
      return error;
    }
    ::Sleep(pause);
  }
}

/// Without links, short names or substituted drives. The file itself need not exist.
std::wstring final_path(const std::wstring& path) {
  const auto resolve = [](const std::wstring& name) {
    const Handle file = open_existing(name, 0);
    return win32::fetch_text([&](wchar_t* text, DWORD size) {
      return file ? ::GetFinalPathNameByHandleW(file.get(), text, size, 0) : 0;
    });
  };
  if (std::wstring whole = resolve(path); !whole.empty()) return whole;
  const std::wstring folder = win32::folder_of(path);
  std::wstring resolved = resolve(folder);
  if (resolved.empty()) return path;
  if (!resolved.ends_with(L'\\')) resolved += L'\\';
  return resolved + path.substr(folder.size());
}

std::optional<std::tuple<DWORD, DWORD, DWORD>> identity(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION about{};
  if (!file || ::GetFileType(file.get()) != FILE_TYPE_DISK ||
      !::GetFileInformationByHandle(file.get(), &about) ||
      (about.nFileIndexHigh | about.nFileIndexLow) == 0) {  // Some network drives have no numbers.
    return {};
  }
  return std::tuple(about.dwVolumeSerialNumber, about.nFileIndexHigh, about.nFileIndexLow);
}

/// Who may use the file. Empty if there is no such file, or its drive does not say.
std::vector<char> permissions_of(const std::wstring& path) {
  DWORD size = 0;
  ::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> bytes(size);
  if (size > 0 &&
      !::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, bytes.data(), size, &size)) {
    bytes.clear();
  }
  return bytes;
}

/// Such a file vanishes when it is closed, however the process ends.
bool set_delete_on_close(HANDLE file, bool wanted) {
  FILE_DISPOSITION_INFO disposition{static_cast<BOOLEAN>(wanted)};
  return ::SetFileInformationByHandle(file, FileDispositionInfo, &disposition,
                                      sizeof disposition) != 0;
}

/// The length of `text` without a character that is cut short at its end.
std::size_t whole_characters(std::string_view text) {
  for (std::size_t back = 1; back <= 3 && back <= text.size(); ++back) {
    const std::string_view tail = text.substr(text.size() - back);
    if (static_cast<unsigned char>(tail[0]) < 0xc0) continue;
    return utf8_sequence_length(tail) == 0 ? text.size() - back : text.size();
  }
  return text.size();
}

// Only the low 32 bits of a handle count, so it fits where other systems keep a descriptor.
int as_descriptor(Handle file) { return file ? ::HandleToLong(file.release()) : -1; }
int last_error() { return static_cast<int>(::GetLastError()); }

}  // namespace

void InputFile::open(const std::string& path, FunctionRef<void(std::string_view)> take) {
  bytes_ = copy_;
  const std::string name = input_name(path);
  if (!path.empty() && path != "-" && win32::is_folder(win32::long_path(path))) {
    fail(tr("{}: is a folder, not a file.", name));
  }
  const Handle file = open_input(path);
  if (!file) {
    const DWORD error = ::GetLastError();
    if (is_missing(error)) fail(tr("{}: no such file.", name), tr("Check the path."));
    fail(tr("{}: cannot open: {}.", name, win32::describe(error)),
         error == ERROR_SHARING_VIOLATION ? tr("Close it in the program that has it open.") : "");
  }

  LARGE_INTEGER size{};
  LARGE_INTEGER position{};  // A redirected standard input may already have been read in part.
  if (::GetFileType(file.get()) == FILE_TYPE_DISK && ::GetFileSizeEx(file.get(), &size) &&
      static_cast<std::size_t>(size.QuadPart) > block_size &&
      ::SetFilePointerEx(file.get(), {}, &position, FILE_CURRENT) && position.QuadPart == 0) {
    const auto length = static_cast<std::size_t>(size.QuadPart);
    const Handle mapping(::CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
    if (const void* address = ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, length)) {
      bytes_ = {static_cast<const char*>(address), length};
      mapped_ = true;
      return;
    }
  }

  std::array<char, block_size> block;
  for (DWORD count = 0;;) {
    if (!::ReadFile(file.get(), block.data(), block_size, &count, nullptr)) {
      const DWORD error = ::GetLastError();
      if (error == ERROR_BROKEN_PIPE || error == ERROR_HANDLE_EOF) return;
      fail(tr("{}: cannot read: {}.", name, win32::describe(error)));
    }
    // A pipe that is still open gives nothing when its writer wrote nothing.
    if (count == 0 && !::PeekNamedPipe(file.get(), nullptr, 0, nullptr, nullptr, nullptr)) return;
    if (count > 0) take({block.data(), count});
  }
}

InputFile::~InputFile() {
  if (mapped_) ::UnmapViewOfFile(bytes_.data());
}

void release_pages(std::string_view part) {
  void* address = const_cast<char*>(part.data());
  std::size_t size = part.size();
  // That is what unlocking does to pages that are not locked.
  if (std::align(win32::page_size, win32::page_size, address, size) != nullptr) {
    ::VirtualUnlock(address, size / win32::page_size * win32::page_size);
  }
}

bool is_stream(const std::string& path) {
  return path == "-" || win32::is_device(win32::long_path(path));
}

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? tr("standard output") : printable(path)) {
  if (is_stream(path)) {
    ::SetLastError(ERROR_INVALID_HANDLE);
    descriptor_ = as_descriptor(path == "-" ? win32::duplicate(::GetStdHandle(STD_OUTPUT_HANDLE))
                                            : open_existing(win32::long_path(path), GENERIC_WRITE));
    if (descriptor_ < 0) fail_writing(last_error());
    terminal_ = win32::is_console(win32::as_handle(descriptor_));
    return;
  }
  if (path.empty()) fail_usage(tr("an output path is empty."));
  const std::wstring given = win32::long_path(path);
  if (win32::is_folder(given)) fail(tr("{}: cannot write: it is a folder.", name_));
  // A colon would name a hidden stream within a file, which cannot be renamed to.
  if (given.find_first_of(L"<>:\"|?*", win32::folder_of(given).size()) != std::wstring::npos) {
    fail(tr("{}: cannot write: a name cannot hold any of < > : \" | ? *.", name_));
  }
  const std::wstring target = final_path(given);
  target_ = win32::utf8(target);
  // A spreadsheet keeps its file from being replaced. That is better found now than at the end.
  const DWORD refusal =
      with_retries([&] { return !!open_existing(target, GENERIC_WRITE | DELETE); });
  if (refusal != ERROR_SUCCESS && !is_missing(refusal)) fail_writing(static_cast<int>(refusal));

  std::vector<char> permissions = permissions_of(target);
  SECURITY_ATTRIBUTES security{sizeof security, permissions.empty() ? nullptr : permissions.data()};
  static std::atomic<unsigned> serial = 0;
  while (descriptor_ < 0) {
    temporary_ = fmt::format("{}.sprat-{}-{}.tmp", win32::utf8(win32::folder_of(target)),
                             ::GetCurrentProcessId(), serial++);
    descriptor_ = as_descriptor(
        Handle(::CreateFileW(win32::long_path(temporary_).c_str(), GENERIC_WRITE | DELETE,
                             share_all, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr)));
    if (descriptor_ < 0 && ::GetLastError() != ERROR_FILE_EXISTS) fail_writing(last_error());
  }
  set_delete_on_close(win32::as_handle(descriptor_), true);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::CloseHandle(win32::as_handle(descriptor_));
  if (!temporary_.empty()) ::DeleteFileW(win32::long_path(temporary_).c_str());
}

void OutputFile::append(std::string_view bytes) {
  // A piece at a time, so that a large write is not copied whole.
  for (std::size_t at = 0; at < bytes.size(); at += block_size) {
    pending_ += bytes.substr(at, block_size);
    if (pending_.size() >= block_size) flush();
  }
}

void OutputFile::flush() {
  auto* const file = win32::as_handle(descriptor_);
  const std::string_view ready(pending_.data(),
                               terminal_ ? whole_characters(pending_) : pending_.size());
  const DWORD error = terminal_ ? win32::write_console(file, ready) : win32::write_all(file, ready);
  if (error != ERROR_SUCCESS) fail_writing(static_cast<int>(error));
  pending_.erase(0, ready.size());
}

void OutputFile::commit() {
  flush();
  Handle file(win32::as_handle(std::exchange(descriptor_, -1)));
  if (target_.empty()) return;
  if (!::FlushFileBuffers(file.get())) fail_writing(last_error());
  set_delete_on_close(file.get(), false);
  file.close();
  const std::wstring from = win32::long_path(temporary_);
  const std::wstring to = win32::long_path(target_);
  const DWORD error = with_retries([&] {
    return ::MoveFileExW(from.c_str(), to.c_str(),
                         MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
  });
  if (error != ERROR_SUCCESS) fail_writing(static_cast<int>(error));
  temporary_.clear();
}

void OutputFile::fail_writing(int error) const {
  const auto code = static_cast<DWORD>(error);
  const std::string message = tr("{}: cannot write: {}.", name_, win32::describe(code));
  if (code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE || code == ERROR_PIPE_NOT_CONNECTED) {
    throw ClosedPipe(message, tr("The program that was reading it has stopped."));
  }
  std::string hint;
  if (is_missing(code) && !target_.empty()) hint = tr("Create its folder first.");
  if (code == ERROR_DISK_FULL) hint = tr("Free some space, or choose another path.");
  if (code == ERROR_SHARING_VIOLATION) hint = tr("Close it in the program that has it open.");
  if (code == ERROR_ACCESS_DENIED) {
    hint = tr("Choose another path, or see that it is writable and open in no other program.");
  }
  if (!target_.empty() && win32::is_file(win32::long_path(target_))) {
    hint += (hint.empty() ? "" : " ") + tr("The file that was there is unchanged.");
  }
  fail(message, hint);
}

void check_writable(const std::string& path) {
  // Opening a named pipe would use up its reader's one connection.
  if (path != "-" && is_stream(path)) return;
  OutputFile probe(path);
  if (path == "-") return;
  probe.write(std::string(4096, '?'));  // A smaller file fits even on a full disk.
  probe.flush();
}

bool same_file(const std::string& output, const std::string& other) {
  if (output.empty() || other.empty() || is_stream(output)) return false;
  const std::wstring first = win32::long_path(output);
  const auto existing = identity(open_existing(first, 0));
  if (other == "-") return existing && existing == identity(open_input(other));
  if (is_stream(other)) return false;
  const std::wstring second = win32::long_path(other);
  if (existing && existing == identity(open_existing(second, 0))) return true;
  return ::CompareStringOrdinal(final_path(first).c_str(), -1, final_path(second).c_str(), -1,
                                TRUE) == CSTR_EQUAL;
}

std::filesystem::path as_path(std::string_view text) { return win32::wide(text); }

std::string path_text(const std::filesystem::path& path) { return win32::utf8(path.native()); }

bool is_regular_file(const std::string& path) {
  const std::wstring name = win32::long_path(path);
  return !win32::is_device(name) && win32::is_file(name);
}

}  // namespace sprat::system
