// Limits set by Linux control groups, versions 1 and 2.
#pragma once

#include <optional>
#include <string>

namespace sprat::system {

/// The tightest quota over a process's group and its ancestors, and that group's counters.
struct CpuQuota {
  double cores = 0;
  double periods = 0;
  double throttled_periods = 0;
};

/// The limit with the least memory free under it, in bytes. Cached files count as free.
struct MemoryLimit {
  double bytes = 0;
  double free = 0;
};

/// `root` is put before /proc and /sys, for tests. `process` is a folder of /proc.
std::optional<CpuQuota> cgroup_quota(const std::string& root, const std::string& process);
std::optional<MemoryLimit> cgroup_memory(const std::string& root, const std::string& process);

}  // namespace sprat::system
