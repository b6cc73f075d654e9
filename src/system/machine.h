// The machine: what this process may use of it, and its state around another process.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "system/processes.h"

namespace sprat::system {

/// Cores within the process's affinity mask and CPU quota. At least 1.
std::size_t usable_cores();

/// Bytes that can be allocated without swapping or passing a container's or a process's limit.
std::size_t available_memory();

/// Asks for large pages behind memory that has not been touched yet. It is only advice.
void advise_huge_pages(void* address, std::size_t size);

/// Asks the system to keep AMX's registers for this process's threads. False if it will not.
bool allow_amx();

/// The CPU's model, or "CPU" if the system does not say.
std::string processor_name();

/// The processor time of all this process's threads, more finely than the scheduler's ticks.
double own_cpu_seconds();
/// The same, of the calling thread alone.
double thread_cpu_seconds();

/// For waits of about a millisecond, which Windows would otherwise round up to 16.
void sleep_briefly(std::chrono::nanoseconds time);

/// Seconds since the machine started in which `cores` did any work, added up.
double busy_seconds(std::span<const std::size_t> cores);

/// Counted since the machine started.
struct MemoryEvents {
  double swapped_in = 0;  ///< Bytes.
  double kills = 0;       ///< Processes ended for lack of memory, a container's lack included.
};

MemoryEvents memory_events();

/// Sizes are in bytes.
struct ProcessLimits {
  std::optional<double> quota;  ///< In cores.
  double periods = 0;           ///< Of the quota, so far.
  double throttled_periods = 0;

  double memory = 0;  ///< The machine's or the container's, whichever has less free.
  double free_memory = 0;
  bool memory_is_container = false;

  double shared_memory = 0;  ///< 0 where it has no limit of its own.
  double used_shared_memory = 0;
};

/// Nothing once the process has ended.
std::optional<ProcessLimits> process_limits(ProcessId id);

}  // namespace sprat::system
