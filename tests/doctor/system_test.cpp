#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "support/platform.h"
#include "system/machine.h"
#include "system/process_tree.h"

namespace sprat::test {
namespace {

TEST(Processes, ThisOneIsSeenWithItsMemory) {
  constexpr double size = 32 << 20;
  const std::vector<char> held(static_cast<std::size_t>(size), 1);
  const ProcessId id = this_process();
  EXPECT_EQ(process_status(id).value().name, "doctor_tests");
  EXPECT_GT(process_memory(id).value().proportional, size);
  EXPECT_GT(process_memory(id).value().unshared, size);
  EXPECT_GT(process_heap(id).value(), size * 0.9);
  EXPECT_EQ(process_threads(id).size(), process_status(id).value().threads);
  EXPECT_FALSE(allowed_cores(id).empty());
  EXPECT_TRUE(
      process_command(id).at(0).ends_with(on_windows ? "doctor_tests.exe" : "doctor_tests"));
  EXPECT_TRUE(process_libraries(id).at(0).find("doctor_tests") != std::string::npos);
  EXPECT_GT(process_limits(id).value().memory, size);
}

TEST(Processes, OneThatDoesNotExistGivesEmptyAnswers) {
  constexpr ProcessId nobody = 1 << 30;
  EXPECT_FALSE(process_status(nobody) || process_memory(nobody) || process_limits(nobody));
  EXPECT_TRUE(process_threads(nobody).empty() && ProcessTree(nobody).members().empty());
}

TEST(ProcessTree, HasDescendantsUntilTheyAreDisowned) {
  SPRAT_SKIP_ON_WINDOWS("under Wine, the parent is no Windows process");
  ProcessTree tree(process_status(this_process()).value().parent);
  const auto has_this = [&] {
    const auto members = tree.members();
    return std::any_of(members.begin(), members.end(),
                       [](auto& each) { return each.id == this_process(); });
  };
  EXPECT_TRUE(has_this());
  tree.disown();
  EXPECT_FALSE(has_this());
}

}  // namespace
}  // namespace sprat::test
