#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "system/machine.h"
#include "system/windows/snapshot.h"
#include "system/windows/win32.h"

namespace sprat::system {

namespace {

/// In cores. A process that this one watches is within this one's jobs too.
std::optional<double> job_quota() {
  const auto rate = win32::ask_job<JOBOBJECT_CPU_RATE_CONTROL_INFORMATION>(
      nullptr, JobObjectCpuRateControlInformation);
  constexpr DWORD capped =
      JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  if ((rate.ControlFlags & capped) != capped) return {};
  // In hundredths of a percent of the whole machine.
  return rate.CpuRate / 10000.0 * ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::optional<double> job_memory() {
  const auto limits = win32::ask_job<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(
      nullptr, JobObjectExtendedLimitInformation);
  const DWORD flags = limits.BasicLimitInformation.LimitFlags;
  const std::size_t least = std::min<std::size_t>(
      (flags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0 ? limits.JobMemoryLimit : SIZE_MAX,
      (flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0 ? limits.ProcessMemoryLimit : SIZE_MAX);
  return least == SIZE_MAX ? std::nullopt : std::optional(static_cast<double>(least));
}

}  // namespace

double busy_seconds(std::span<const std::size_t> cores) {
  const std::vector<double> busy = win32::busy_seconds_by_core();
  double seconds = 0;
  for (const std::size_t core : cores) seconds += core < busy.size() ? busy[core] : 0;
  return seconds;
}

// Windows refuses memory rather than end a process, and counts the paging file with all others.
MemoryEvents memory_events() { return {}; }

std::optional<ProcessLimits> process_limits(ProcessId id) {
  const std::optional<double> heap = process_heap(id);
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  if (!heap || !::GlobalMemoryStatusEx(&memory)) return {};
  // Nothing is overcommitted: memory that cannot be promised is refused, even if pages are free.
  ProcessLimits limits{
      .quota = job_quota(),
      .memory = static_cast<double>(memory.ullTotalPhys),
      .free_memory = static_cast<double>(std::min(memory.ullAvailPhys, memory.ullAvailPageFile))};
  if (const auto most = job_memory(); most && *most - *heap < limits.free_memory) {
    limits.memory = *most;
    limits.free_memory = std::max(*most - *heap, 0.0);
    limits.memory_is_container = true;
  }
  return limits;
}

std::size_t usable_cores() {
  const auto allowed = static_cast<double>(allowed_cores(this_process()).size());
  const auto quota = process_limits(this_process()).value_or(ProcessLimits{}).quota;
  const double cores = std::min(allowed, std::round(quota.value_or(allowed)));
  return static_cast<std::size_t>(std::max(cores, 1.0));
}

std::size_t available_memory() {
  const ProcessLimits limits = process_limits(this_process()).value_or(ProcessLimits{});
  return static_cast<std::size_t>(limits.free_memory);
}

// Large pages take a privilege that users do not have.
void advise_huge_pages(void* /*address*/, std::size_t /*size*/) {}

// Windows needs no asking: it makes room for the tiles when a thread first uses them.
bool allow_amx() {
  constexpr DWORD64 tile_state = DWORD64{3} << 17;
  return (::GetEnabledXStateFeatures() & tile_state) == tile_state;
}

std::string processor_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = sizeof name;
  if (::RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                     L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(),
                     &size) != ERROR_SUCCESS) {
    return "CPU";
  }
  return std::string(trim(win32::utf8(name.data())));
}

// Windows has nothing finer than its ticks of 16 ms, except cycles at an unknown rate.
double own_cpu_seconds() { return win32::cpu_seconds(::GetCurrentProcess()); }
double thread_cpu_seconds() { return win32::cpu_seconds(::GetCurrentThread(), ::GetThreadTimes); }

void sleep_briefly(std::chrono::nanoseconds time) {
  constexpr DWORD high_resolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, from Windows 1803.
  const win32::Handle timer(
      ::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -std::max<LONGLONG>(time.count() / 100, 1);  // A negative time is relative.
  if (timer && ::SetWaitableTimer(timer.get(), &due, 0, nullptr, nullptr, FALSE)) {
    ::WaitForSingleObject(timer.get(), INFINITE);
  } else {
    ::Sleep(win32::milliseconds(std::chrono::duration<double>(time).count()));
  }
}

}  // namespace sprat::system
