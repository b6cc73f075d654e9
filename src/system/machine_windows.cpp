#include <algorithm>

#include "system/machine.h"
#include "system/windows/census.h"

namespace sprat {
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

}  // namespace sprat
