#include "system/windows/launch.h"

#include <shellapi.h>

#include <cwchar>
#include <map>

#include "system/environment.h"

namespace sprat::system::win32 {
namespace {

/// Backslashes are doubled only where a quote follows them.
std::wstring quoted(const std::wstring& word) {
  if (!word.empty() && word.find_first_of(L" \t\n\v\"") == std::wstring::npos) return word;
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t c : word) {
    if (c == L'"') text.append(backslashes + 1, L'\\');
    backslashes = c == L'\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, L'\\') + L'"';
}

/// CreateProcess would look beside this program and in the system's folders first, and so might
/// take another Python than the shell does.
std::wstring find_program(const std::string& name) {
  const bool bare = name.find_first_of("/\\:") == std::string::npos;
  const std::wstring folders = wide(variable("PATH").value_or(""));
  for (const char* extension : {".exe", ".com", "", ".bat", ".cmd"}) {
    const auto search = [&](wchar_t* text, DWORD size) {
      return ::SearchPathW(folders.c_str(), wide(name + extension).c_str(), nullptr, size, text,
                           nullptr);
    };
    std::wstring path = bare ? fetch_text(search) : long_path(name + extension);
    if (is_file(path)) return path;
  }
  return is_file(long_path(name)) ? long_path(name) : L"";
}

/// A batch file would be handed to cmd.exe, which reads meaning into the arguments.
bool is_program(const std::wstring& path) {
  if (path.size() < 4) return false;
  const wchar_t* extension = path.c_str() + path.size() - 4;
  return ::_wcsicmp(extension, L".exe") == 0 || ::_wcsicmp(extension, L".com") == 0;
}

/// Sorted without regard to case, as Windows requires.
std::wstring environment_with(const std::vector<std::pair<std::string, std::string>>& added) {
  const auto before = [](const std::wstring& a, const std::wstring& b) {
    return ::CompareStringOrdinal(a.c_str(), -1, b.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  };
  std::map<std::wstring, std::wstring, decltype(before)> entries(before);
  if (wchar_t* own = ::GetEnvironmentStringsW()) {
    for (const wchar_t* at = own; *at != 0; at += std::wcslen(at) + 1) {
      const std::wstring entry = at;
      entries[entry.substr(0, entry.find(L'=', 1))] = entry;  // A name may start with "=".
    }
    ::FreeEnvironmentStringsW(own);
  }
  for (const auto& [name, value] : added) entries[wide(name)] = wide(name) + L'=' + wide(value);
  std::wstring block;
  for (const auto& [name, entry] : entries) block.append(entry).push_back(0);
  return block + L'\0';
}

Handle make_job() {
  Handle job(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  // Without leave to break away, a program that asks to would fail to start its child.
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

}  // namespace

std::wstring join_command(const std::vector<std::string>& words) {
  std::wstring line;
  for (const std::string& word : words) line += (line.empty() ? L"" : L" ") + quoted(wide(word));
  return line;
}

std::vector<std::string> split_command(const std::wstring& line) {
  int count = 0;
  wchar_t** words = line.empty() ? nullptr : ::CommandLineToArgvW(line.c_str(), &count);
  std::vector<std::string> result;
  for (int index = 0; words != nullptr && index < count; ++index) {
    result.push_back(utf8(words[index]));
  }
  ::LocalFree(static_cast<void*>(words));
  return result;
}

Launched launch(const Launch& request) {
  const std::wstring program = find_program(request.command.at(0));
  if (program.empty()) return {.error = ERROR_FILE_NOT_FOUND};
  if (!is_program(program)) return {.error = ERROR_BAD_EXE_FORMAT};

  const Handle input = duplicate(request.streams[0], true);
  const Handle output = duplicate(request.streams[1], true);
  const Handle error = duplicate(request.streams[2], true);
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = input.get();
  start.hStdOutput = output.get();
  start.hStdError = error.get();

  std::wstring line = join_command(request.command);
  std::wstring environment = environment_with(request.variables);
  // Suspended, so that it starts nothing before it is in the job.
  const DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT |
                      (request.hears_interrupts ? 0 : CREATE_NEW_PROCESS_GROUP);
  PROCESS_INFORMATION made{};
  if (!::CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags,
                        environment.data(), nullptr, &start, &made)) {
    return {.error = ::GetLastError()};
  }
  const Handle thread(made.hThread);
  Launched launched{.id = made.dwProcessId, .process = Handle(made.hProcess), .job = make_job()};
  if (!::AssignProcessToJobObject(launched.job.get(), made.hProcess)) launched.job.close();
  ::ResumeThread(thread.get());
  return launched;
}

}  // namespace sprat::system::win32
