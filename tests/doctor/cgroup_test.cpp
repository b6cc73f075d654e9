#include "system/linux/cgroup.h"

#include "support/scratch.h"

namespace sprat::test {
namespace {

TEST(Cgroup, AnotherProcessesQuotaComesWithItsOwnGroupsCounters) {
  const Scratch root;
  root.write("proc/7/cgroup", "0::/pod/box\n");
  root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pod/box/cpu.stat", "nr_periods 0\nnr_throttled 0\n");
  root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/pod/cpu.stat", "usage_usec 5\nnr_periods 40\nnr_throttled 30\n");
  root.write("sys/fs/cgroup/pod/memory.max", "1000\n");
  root.write("sys/fs/cgroup/pod/memory.current", "950\n");
  const system::CpuQuota quota = system::cgroup_quota(root.path(), "7").value();
  EXPECT_EQ(quota.cores, 0.5);
  EXPECT_EQ(quota.periods, 40);
  EXPECT_EQ(quota.throttled_periods, 30);
  EXPECT_EQ(system::cgroup_memory(root.path(), "7").value().bytes, 1000);
  EXPECT_EQ(system::cgroup_memory(root.path(), "7").value().free, 50);
}

}  // namespace
}  // namespace sprat::test
