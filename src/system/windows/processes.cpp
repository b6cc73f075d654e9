#include "system/windows/launch.h"
#include "system/windows/snapshot.h"

// These need windows.h before them.
#include <psapi.h>
#include <winternl.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>

#include "system/processes.h"

namespace sprat::system {
namespace {

using win32::Handle;

constexpr DWORD may_read = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ;

bool is_id(ProcessId id) { return id > 0 && id <= std::numeric_limits<DWORD>::max(); }

/// Null once it has ended.
Handle open_process(ProcessId id, DWORD access = PROCESS_QUERY_LIMITED_INFORMATION) {
  if (!is_id(id)) return {};
  Handle process(::OpenProcess(access | SYNCHRONIZE, FALSE, static_cast<DWORD>(id)));
  if (process && ::WaitForSingleObject(process.get(), 0) != WAIT_TIMEOUT) process.close();
  return process;
}

/// Nothing if the system does not list a working set's pages.
std::optional<ProcessMemory> count_pages(HANDLE process, std::size_t expected) {
  // The count comes first, and then a word for each page.
  std::vector<ULONG_PTR> words(expected + expected / 8 + 1024);
  if (!::QueryWorkingSet(process, words.data(),
                         static_cast<DWORD>(words.size() * sizeof words[0])) ||
      words[0] == 0 || words[0] >= words.size()) {
    return {};
  }
  ProcessMemory memory;
  constexpr double size = win32::page_size;
  for (const ULONG_PTR word : std::span(words).subspan(1, words[0])) {
    const PSAPI_WORKING_SET_BLOCK page{word};
    // The count of sharers stops at 7.
    memory.proportional +=
        page.Shared ? size / std::max(static_cast<int>(page.ShareCount), 1) : size;
    if (!page.Shared) memory.unshared += size;
  }
  return memory;
}

/// The start of a process's parameters. winternl.h stops just before the environment.
struct Parameters {
  RTL_USER_PROCESS_PARAMETERS known;
  const wchar_t* environment;
};

template <typename T>
bool read_from(const Handle& process, const void* address, T* into, std::size_t count = 1) {
  return ::ReadProcessMemory(process.get(), address, static_cast<void*>(into), count * sizeof(T),
                             nullptr) != 0;
}

std::optional<Parameters> parameters_of(const Handle& process) {
  PROCESS_BASIC_INFORMATION basic{};
  PEB block{};
  Parameters parameters{};
  const bool known = process &&
                     ::NtQueryInformationProcess(process.get(), ProcessBasicInformation, &basic,
                                                 sizeof basic, nullptr) >= 0 &&
                     read_from(process, basic.PebBaseAddress, &block) &&
                     read_from(process, block.ProcessParameters, &parameters);
  return known ? std::optional(parameters) : std::nullopt;
}

/// A page at a time, as what follows the block may be unreadable. VirtualQueryEx would tell how far
/// to go, but under Wine it waits for the other process to answer, at times for ever.
std::wstring read_environment(const Handle& process, const wchar_t* start) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t most_characters = 1 << 17;
  std::wstring block;
  while (block.size() < most_characters &&
         block.find(std::wstring(2, L'\0')) == std::wstring::npos) {
    const wchar_t* next = start + block.size();
    std::wstring part((page - reinterpret_cast<std::uintptr_t>(next) % page) / sizeof(wchar_t),
                      L'\0');
    if (part.empty() || !read_from(process, next, part.data(), part.size())) return {};
    block += part;
  }
  return block;
}

}  // namespace

ProcessId this_process() { return ::GetCurrentProcessId(); }

std::optional<ProcessStatus> process_status(ProcessId id) {
  const auto all = win32::snapshot();
  const auto found = all->find(id);
  return found == all->end() ? std::nullopt : std::optional(found->second.status);
}

std::optional<ProcessMemory> process_memory(ProcessId id) {
  const Handle process = open_process(id, may_read);
  PROCESS_MEMORY_COUNTERS counters{};
  if (!process || !::GetProcessMemoryInfo(process.get(), &counters, sizeof counters)) return {};
  const ProcessMemory rough{static_cast<double>(counters.WorkingSetSize),
                            process_heap(id).value_or(0)};
  return count_pages(process.get(), counters.WorkingSetSize / win32::page_size).value_or(rough);
}

std::optional<double> process_heap(ProcessId id) {
  const Handle process = open_process(id);
  PROCESS_MEMORY_COUNTERS counters{};
  if (!process || !::GetProcessMemoryInfo(process.get(), &counters, sizeof counters)) return {};
  // Each is an upper bound: one counts mapped files, and the other pages that were never touched.
  return static_cast<double>(std::min(counters.WorkingSetSize, counters.PagefileUsage));
}

// Windows counts pipes and the cache along with storage, so its figures would mislead.
std::optional<ProcessIo> process_io(ProcessId /*id*/) { return {}; }

std::vector<ThreadStatus> process_threads(ProcessId id) {
  const auto all = win32::snapshot();
  const auto found = all->find(id);
  return found == all->end() ? std::vector<ThreadStatus>() : found->second.threads;
}

std::vector<std::size_t> allowed_cores(ProcessId id) {
  // Processes and threads draw their ids from one pool.
  DWORD_PTR mask = 0;
  if (const Handle process = open_process(id)) {
    DWORD_PTR machine = 0;
    ::GetProcessAffinityMask(process.get(), &mask, &machine);
    // It gives nothing for a process with threads in several groups of 64 cores.
    if (mask == 0) mask = ~DWORD_PTR{0} >> (64 - ::GetActiveProcessorCount(0));
  } else if (is_id(id)) {
    const Handle thread(::OpenThread(THREAD_QUERY_INFORMATION, FALSE, static_cast<DWORD>(id)));
    GROUP_AFFINITY affinity{};
    if (thread && ::GetThreadGroupAffinity(thread.get(), &affinity)) mask = affinity.Mask;
  }
  std::vector<std::size_t> cores;
  for (std::size_t core = 0; mask != 0; ++core, mask >>= 1) {
    if ((mask & 1) != 0) cores.push_back(core);
  }
  return cores;
}

std::vector<std::string> process_command(ProcessId id) {
  const Handle process = open_process(id, may_read);
  const auto parameters = parameters_of(process);
  if (!parameters) return {};
  const UNICODE_STRING& text = parameters->known.CommandLine;
  std::wstring line(text.Length / sizeof(wchar_t), L'\0');
  if (!read_from(process, text.Buffer, line.data(), line.size())) return {};
  return win32::split_command(line);
}

std::optional<std::string> process_variable(ProcessId id, std::string_view name) {
  const Handle process = open_process(id, may_read);
  const auto parameters = parameters_of(process);
  if (!parameters) return {};
  const std::wstring block = read_environment(process, parameters->environment);
  const std::wstring prefix = win32::wide(name) + L'=';
  for (std::size_t at = 0; at < block.size() && block[at] != 0;) {
    const std::wstring_view entry = &block[at];
    if (::_wcsnicmp(&block[at], prefix.c_str(), prefix.size()) == 0) {
      return win32::utf8(entry.substr(prefix.size()));
    }
    at += entry.size() + 1;
  }
  return {};
}

std::vector<std::string> process_libraries(ProcessId id) {
  const Handle process = open_process(id, may_read);
  std::vector<HMODULE> modules(2048);
  const auto capacity = static_cast<DWORD>(modules.size() * sizeof(HMODULE));
  DWORD size = 0;
  std::vector<std::string> paths;
  if (!process || !::EnumProcessModules(process.get(), modules.data(), capacity, &size))
    return paths;
  modules.resize(std::min(size, capacity) / sizeof(HMODULE));
  std::wstring path(4096, L'\0');
  for (HMODULE module : modules) {
    const DWORD length =
        ::GetModuleFileNameExW(process.get(), module, path.data(), static_cast<DWORD>(path.size()));
    if (length > 0) paths.push_back(win32::utf8({path.data(), length}));
  }
  return paths;
}

std::vector<ProcessId> all_processes() {
  const auto all = win32::snapshot(true);
  std::vector<ProcessId> ids;
  for (const auto& [id, process] : *all) ids.push_back(id);
  return ids;
}

}  // namespace sprat::system
