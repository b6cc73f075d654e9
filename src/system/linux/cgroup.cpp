#include "system/linux/cgroup.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "system/linux/kernel_text.h"

namespace sprat::system {
namespace {

std::optional<double> number_in(const std::string& path) {
  return leading_number(read_small_file(path));
}

/// The folders of a process's group and its ancestors. Version 2 has the controller "".
std::vector<std::string> group_folders(const std::string& root, const std::string& process,
                                       const std::string& controller) {
  const std::string groups = read_small_file(root + "/proc/" + process + "/cgroup");
  const std::string mount = root + "/sys/fs/cgroup/" + controller;
  std::vector<std::string> folders;
  for (const std::string_view line : split(groups, '\n')) {  // id:controllers:path
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string controllers = "," + std::string(line.substr(first + 1, second - first - 1));
    if ((controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (std::string_view path = line.substr(second + 1); path.size() > 1 && path[0] == '/';
         path = path.substr(0, path.rfind('/'))) {
      folders.push_back(mount + std::string(path) + "/");
    }
    folders.push_back(mount + "/");
  }
  return folders;
}

}  // namespace

std::optional<CpuQuota> cgroup_quota(const std::string& root, const std::string& process) {
  std::optional<CpuQuota> tightest;
  const auto consider = [&](const std::string& folder, std::optional<double> quota,
                            std::optional<double> period) {
    if (!quota || !period || *period <= 0) return;
    if (tightest && tightest->cores <= *quota / *period) return;
    const std::string statistics = read_small_file(folder + "cpu.stat");
    tightest = {*quota / *period, keyed_number(statistics, "nr_periods").value_or(0),
                keyed_number(statistics, "nr_throttled").value_or(0)};
  };
  for (const std::string& folder : group_folders(root, process, "")) {
    const std::string setting = read_small_file(folder + "cpu.max");  // "quota period"
    consider(folder, leading_number(setting),
             leading_number(setting.substr(setting.find(' ') + 1)));
  }
  for (const std::string& folder : group_folders(root, process, "cpu")) {
    consider(folder, number_in(folder + "cpu.cfs_quota_us"),
             number_in(folder + "cpu.cfs_period_us"));
  }
  return tightest;
}

std::optional<MemoryLimit> cgroup_memory(const std::string& root, const std::string& process) {
  struct Version {
    std::string controller, usage, cache_prefix;
    std::vector<std::string> limits;
  };
  constexpr double unlimited = 0x1p62;  // Version 1 writes a huge number in place of "max".
  std::optional<MemoryLimit> tightest;
  // Past memory.high a process is not killed, but it is throttled heavily.
  for (const Version& version :
       {Version{"", "memory.current", "", {"memory.max", "memory.high"}},
        Version{"memory", "memory.usage_in_bytes", "total_", {"memory.limit_in_bytes"}}}) {
    for (const std::string& folder : group_folders(root, process, version.controller)) {
      const std::string statistics = read_small_file(folder + "memory.stat");
      // Version 1 thus tells of ancestors whose folders a container cannot see.
      double limit = keyed_number(statistics, "hierarchical_memory_limit").value_or(unlimited);
      for (const std::string& file : version.limits)
        limit = std::min(limit, number_in(folder + file).value_or(unlimited));
      if (limit >= unlimited) continue;
      double used = number_in(folder + version.usage).value_or(0);
      for (const char* cache : {"inactive_file", "active_file"}) {
        used -= keyed_number(statistics, version.cache_prefix + cache).value_or(0);
      }
      const double free = std::clamp(limit - used, 0.0, limit);
      if (!tightest || free < tightest->free) tightest = {limit, free};
    }
  }
  return tightest;
}

}  // namespace sprat::system
