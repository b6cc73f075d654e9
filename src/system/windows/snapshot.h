// All the machine's processes and threads, which Windows lists in one call.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "system/processes.h"
#include "system/windows/win32.h"

namespace sprat::system::win32 {

struct ProcessEntry {
  ProcessStatus status;
  std::vector<ThreadStatus> threads;
};

using Snapshot = std::map<ProcessId, ProcessEntry>;

/// Unless `fresh`, it may be one from a moment ago, so that a sample's questions share one.
std::shared_ptr<const Snapshot> snapshot(bool fresh = false);

/// Windows has no reaping. A job serves instead: its orphans count as this process's children, and
/// the time of its ended processes as reaped by this one. An empty handle ends that.
void adopt_job(Handle job);

/// Since the machine started, for each core of this thread's group.
std::vector<double> busy_seconds_by_core();

}  // namespace sprat::system::win32
