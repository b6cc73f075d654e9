#include "system/windows/snapshot.h"

#include <winternl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <span>

namespace sprat::system::win32 {
namespace {

// Microsoft's winternl.h calls most of these fields "Reserved", and MinGW's names them.

struct ThreadRecord {
  std::int64_t kernel_time, user_time, create_time;
  ULONG wait_time;
  void* start_address;
  ULONG_PTR process_id, id;
  LONG priority, base_priority;
  ULONG context_switches, state, wait_reason;
};

struct ProcessRecord {
  ULONG next_offset, thread_count;
  std::int64_t private_working_set;
  ULONG hard_faults, most_threads;
  std::int64_t cycles, create_time, user_time, kernel_time;
  UNICODE_STRING name;
  LONG base_priority;
  ULONG_PTR id, parent;
};

struct CoreRecord {
  std::int64_t idle_time, kernel_time, user_time, rest[3];
};

static_assert(sizeof(ThreadRecord) == sizeof(SYSTEM_THREAD_INFORMATION));
static_assert(offsetof(ProcessRecord, name) == offsetof(SYSTEM_PROCESS_INFORMATION, ImageName));
static_assert(offsetof(ProcessRecord, id) == offsetof(SYSTEM_PROCESS_INFORMATION, UniqueProcessId));
static_assert(sizeof(CoreRecord) == sizeof(SYSTEM_PROCESSOR_PERFORMANCE_INFORMATION));

struct Shared {
  std::mutex lock;
  Handle job;
  std::shared_ptr<const Snapshot> latest;
  std::chrono::steady_clock::time_point taken;
  std::vector<std::uint64_t> buffer = std::vector<std::uint64_t>(1 << 15);
};

Shared& shared() {
  static Shared state;
  return state;
}

bool waits_for_page(const ThreadRecord& thread) {
  constexpr ULONG waiting = 5;
  constexpr ULONG page_in = 2;
  constexpr ULONG user_page_in = 9;
  return thread.state == waiting &&
         (thread.wait_reason == page_in || thread.wait_reason == user_page_in);
}

ProcessEntry entry_at(const char* at) {
  const auto& process = *reinterpret_cast<const ProcessRecord*>(at);
  std::string name = utf8({process.name.Buffer, process.name.Length / sizeof(wchar_t)});
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  ProcessEntry result{{.id = static_cast<ProcessId>(process.id),
                       .parent = static_cast<ProcessId>(process.parent),
                       .birth = static_cast<std::uint64_t>(process.create_time),
                       .name = std::move(name),
                       .threads = process.thread_count,
                       .cpu_seconds = seconds_of(process.user_time + process.kernel_time),
                       .major_faults = static_cast<double>(process.hard_faults)}};
  const auto* threads =
      reinterpret_cast<const ThreadRecord*>(at + sizeof(SYSTEM_PROCESS_INFORMATION));
  for (const ThreadRecord& thread : std::span(threads, process.thread_count)) {
    result.threads.push_back({static_cast<ProcessId>(thread.id), waits_for_page(thread),
                              seconds_of(thread.user_time + thread.kernel_time)});
  }
  return result;
}

Snapshot list_processes(std::vector<std::uint64_t>& buffer) {
  constexpr auto too_small = static_cast<NTSTATUS>(0xc0000004);
  NTSTATUS status = too_small;
  while (status == too_small) {
    const auto size = static_cast<ULONG>(buffer.size() * sizeof buffer[0]);
    status = ::NtQuerySystemInformation(SystemProcessInformation, buffer.data(), size, nullptr);
    if (status == too_small) buffer.resize(2 * buffer.size());
  }
  Snapshot all;
  if (status < 0) return all;
  for (const char* at = reinterpret_cast<const char*>(buffer.data());;) {
    const auto& record = *reinterpret_cast<const ProcessRecord*>(at);
    // One without threads has ended, and is listed only because someone holds its handle.
    if (record.id != 0 && record.thread_count > 0) {
      all.emplace(static_cast<ProcessId>(record.id), entry_at(at));
    }
    if (record.next_offset == 0) break;
    at += record.next_offset;
  }
  // A process keeps its parent's id after that has ended, and a later process may have been given
  // it.
  for (auto& [id, process] : all) {
    const auto parent = all.find(process.status.parent);
    if (parent != all.end() && parent->second.status.birth > process.status.birth) {
      process.status.parent = 0;
    }
  }
  return all;
}

std::vector<ProcessId> members_of(HANDLE job) {
  struct List {
    DWORD assigned, count;
    std::array<ULONG_PTR, 2048> ids;
  };
  const auto list = ask_job<List>(job, JobObjectBasicProcessIdList);
  std::vector<ProcessId> ids;
  for (const ULONG_PTR id : std::span(list.ids).first(list.count)) {
    ids.push_back(static_cast<ProcessId>(id));
  }
  return ids;
}

void account_for(HANDLE job, Snapshot& all) {
  const auto totals =
      ask_job<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(job, JobObjectBasicAccountingInformation);
  double ended = seconds_of(totals.TotalUserTime.QuadPart + totals.TotalKernelTime.QuadPart);
  const std::vector<ProcessId> members = members_of(job);
  for (const ProcessId id : members) {
    const auto member = all.find(id);
    if (member == all.end()) continue;
    ProcessStatus& status = member->second.status;
    ended -= status.cpu_seconds;
    if (std::ranges::find(members, status.parent) == members.end()) status.parent = this_process();
  }
  all[this_process()].status.reaped_cpu_seconds = std::max(ended, 0.0);
}

}  // namespace

std::shared_ptr<const Snapshot> snapshot(bool fresh) {
  Shared& state = shared();
  const std::lock_guard lock(state.lock);
  if (fresh || !state.latest ||
      std::chrono::steady_clock::now() - state.taken > std::chrono::milliseconds(50)) {
    Snapshot all = list_processes(state.buffer);
    if (state.job) account_for(state.job.get(), all);
    state.latest = std::make_shared<const Snapshot>(std::move(all));
    state.taken = std::chrono::steady_clock::now();
  }
  return state.latest;
}

void adopt_job(Handle job) {
  const std::lock_guard lock(shared().lock);
  shared().job = std::move(job);
}

std::vector<double> busy_seconds_by_core() {
  std::array<CoreRecord, 64> cores{};
  ULONG size = 0;
  std::vector<double> seconds;
  if (::NtQuerySystemInformation(SystemProcessorPerformanceInformation, cores.data(), sizeof cores,
                                 &size) < 0) {
    return seconds;
  }
  for (const CoreRecord& core : std::span(cores).first(size / sizeof(CoreRecord))) {
    // The kernel's time includes the idle time.
    seconds.push_back(seconds_of(core.kernel_time - core.idle_time + core.user_time));
  }
  return seconds;
}

}  // namespace sprat::system::win32
