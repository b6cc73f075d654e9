// What processes use of the machine, seen from outside. A process may end at any moment, so every
// question has an empty answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sprat::system {

using ProcessId = std::int64_t;

ProcessId this_process();

struct ProcessStatus {
  ProcessId id = 0;
  ProcessId parent = 0;
  std::uint64_t birth = 0;  ///< Tells apart two processes that had the same id.
  std::string name;
  bool ended = false;  ///< It waits only for its parent to take its status.
  std::size_t threads = 0;
  double cpu_seconds = 0;
  double reaped_cpu_seconds = 0;  ///< Of the descendants that have ended and been waited for.
  double major_faults = 0;        ///< With those descendants'.
};

std::optional<ProcessStatus> process_status(ProcessId id);

/// In bytes.
struct ProcessMemory {
  double proportional = 0;  ///< PSS: a page shared by N counts 1/N, so these can be added up.
  double unshared = 0;      ///< What it has written and nobody else maps.
  double swapped = 0;
};

/// Walks the page tables, which takes milliseconds for each gigabyte.
std::optional<ProcessMemory> process_memory(ProcessId id);

/// Resident bytes that no file backs. It is quick, but a fork's pages count in parent and child.
std::optional<double> process_heap(ProcessId id);

/// Bytes to and from storage, not the cache. Reaped descendants are included.
struct ProcessIo {
  double read = 0;
  double written = 0;
};

std::optional<ProcessIo> process_io(ProcessId id);

struct ThreadStatus {
  ProcessId id = 0;
  bool blocked = false;  ///< In a wait that cannot be interrupted, which mostly means storage.
  double cpu_seconds = 0;
  double queued_seconds = 0;  ///< Ready to run, without a core.
};

std::vector<ThreadStatus> process_threads(ProcessId id);

/// The cores that a process or a thread may run on, in order.
std::vector<std::size_t> allowed_cores(ProcessId id);

std::vector<std::string> process_command(ProcessId id);
/// As it was when the process started.
std::optional<std::string> process_variable(ProcessId id, std::string_view name);
/// The paths of the files that it has loaded as code.
std::vector<std::string> process_libraries(ProcessId id);

/// In order.
std::vector<ProcessId> all_processes();

class ProcessTree {
 public:
  /// A process stays a member after its parent has gone.
  explicit ProcessTree(ProcessId root) : root_(root) {}

  /// Leaves out the descendants that exist by now, and theirs.
  void disown();

  /// The members now, oldest first. The root is among them while it exists.
  std::vector<ProcessStatus> members();

 private:
  ProcessId root_;
  std::map<ProcessId, std::uint64_t> births_;
  std::vector<ProcessId> seen_;  ///< Each of the machine's other processes is read only once.
};

}  // namespace sprat::system
