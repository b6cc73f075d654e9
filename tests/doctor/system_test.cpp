#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "support/platform.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat::test {
namespace {

TEST(Processes, ThisOneIsSeenWithItsMemory) {
  constexpr double size = 32 << 20;
  const std::vector<char> held(static_cast<std::size_t>(size), 1);
  const system::ProcessId id = system::this_process();
  EXPECT_EQ(system::process_status(id).value().name, "doctor_tests");
  EXPECT_GT(system::process_memory(id).value().proportional, size);
  EXPECT_GT(system::process_memory(id).value().unshared, size);
  EXPECT_GT(system::process_heap(id).value(), size * 0.9);
  EXPECT_EQ(system::process_threads(id).size(), system::process_status(id).value().threads);
  EXPECT_FALSE(system::allowed_cores(id).empty());
  EXPECT_TRUE(system::process_command(id).at(0).ends_with(on_windows ? "doctor_tests.exe"
                                                                     : "doctor_tests"));
  EXPECT_TRUE(system::process_libraries(id).at(0).find("doctor_tests") != std::string::npos);
  EXPECT_GT(system::process_limits(id).value().memory, size);
}

TEST(Processes, OneThatDoesNotExistGivesEmptyAnswers) {
  constexpr system::ProcessId nobody = 1 << 30;
  EXPECT_FALSE(system::process_status(nobody) || system::process_memory(nobody) ||
               system::process_limits(nobody));
  EXPECT_TRUE(system::process_threads(nobody).empty() &&
              system::ProcessTree(nobody).members().empty());
}

TEST(ProcessTree, HasDescendantsUntilTheyAreDisowned) {
  SPRAT_SKIP_ON_WINDOWS("under Wine, the parent is no Windows process");
  system::ProcessTree tree(system::process_status(system::this_process()).value().parent);
  const auto has_this = [&] {
    const auto members = tree.members();
    return std::any_of(members.begin(), members.end(),
                       [](auto& each) { return each.id == system::this_process(); });
  };
  EXPECT_TRUE(has_this());
  tree.disown();
  EXPECT_FALSE(has_this());
}

}  // namespace
}  // namespace sprat::test
