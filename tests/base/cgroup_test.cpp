#include "system/linux/cgroup.h"

#include <gtest/gtest.h>

#include "support/scratch.h"

namespace sprat::test {
namespace {

TEST(Cgroup, Version2TakesTheTightestAncestor) {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "150000 100000\n");
  root.write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "1000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "700\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(system::cgroup_quota(root.path(), "self").value().cores, 1.5);
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().free, 600);
}

TEST(Cgroup, Version1) {
  const Scratch root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/box\n3:memory:/box\n");
  root.write("sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "300000\n");
  root.write("sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
  EXPECT_EQ(system::cgroup_quota(root.path(), "self").value().cores, 3);
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().free, 4000);
}

TEST(Cgroup, Version2StopsWhereThrottlingStarts) {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "9000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.high", "4000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.current", "500\n");
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().free, 3500);
  root.write("sys/fs/cgroup/jobs/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.high", "3000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "1000\n");
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().bytes, 3000);
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().free, 2000);
}

TEST(Cgroup, Version1TellsOfAnAncestorThatAContainerCannotSee) {
  const Scratch root;
  root.write("proc/self/cgroup", "3:memory:/pod/box\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 9223372036854771712\n");
  EXPECT_EQ(system::cgroup_memory(root.path(), "self"), std::nullopt);
  root.write("sys/fs/cgroup/memory/memory.stat",
             "hierarchical_memory_limit 6000\nhierarchical_memsw_limit 8000\n"
             "total_inactive_file 300\n");
  EXPECT_EQ(system::cgroup_memory(root.path(), "self").value().free, 5300);
}

TEST(Cgroup, NoFilesMeanNoLimit) {
  const Scratch root;
  EXPECT_EQ(system::cgroup_quota(root.path(), "self"), std::nullopt);
  EXPECT_EQ(system::cgroup_memory(root.path(), "self"), std::nullopt);
}

}  // namespace
}  // namespace sprat::test
