// The stopwatch, on a clock that the test winds, and what is concluded from timings.
#include <gtest/gtest.h>

#include "base/stopwatch.h"
#include "bench/bench.h"
#include "report/text.h"

namespace sprat::bench {
namespace {

TEST(Stopwatch, LeavesOutWarmUpLatencyAndAHiccup) {
  double now = 0;
  int calls = 0;
  int samples = 0;
  const auto work = [&](std::size_t times) {
    const double seconds = 1e-4 + static_cast<double>(times) * 1e-6;
    now += seconds + (calls++ == 0 ? 30 : 0) + (seconds >= 0.05 && ++samples == 3 ? seconds : 0);
  };
  const Reading reading = measure(work, {0.05, 7, 3}, [&] { return now; });
  EXPECT_NEAR(reading.seconds, 1e-6, 3e-9);
  EXPECT_NEAR(reading.spread, 1, 1e-6);
  EXPECT_EQ(samples, 7);
}

TEST(Stopwatch, SlowWorkGetsFewerSamples) {
  double now = 0;
  const auto work = [&](std::size_t times) { now += 2 * static_cast<double>(times); };
  EXPECT_EQ(measure(work, {0.05, 7, 3}, [&] { return now; }).seconds, 2);
  EXPECT_EQ(now, 6);
}

/// The CPU takes 1 s at each size from 16 up, and the device takes what is given.
std::string verdict(bool gpu, const std::vector<std::pair<double, double>>& seconds) {
  BenchResult result = {.devices = {{.id = "cpu"}, {.id = "x:0", .gpu = gpu}}};
  std::size_t size = 16;
  for (const auto& [without, with] : seconds) {
    result.timings.push_back({"cpu", "", size, 1, 1});
    result.timings.push_back({"x:0", "", size, without, with});
    result.timings.push_back({"x:0", "BLAS", size, 1e-9, 1e-9});
    size *= 2;
  }
  result.timings.push_back({"x:0", "", size, 1e-9, 1e-9});  // The CPU has stopped.
  result.crossovers = find_crossovers(result.timings);
  EXPECT_EQ(result.crossovers.size(), 1);
  return report::verdicts(result).at(0);
}

TEST(Crossover, IsWhereALeadBeginsThatLasts) {
  EXPECT_EQ(verdict(true, {{0.9, 3}, {2, 2}, {0.5, 1.1}, {0.1, 0.2}}),
            "x:0 overtakes the CPU at size 64. With transfer, it overtakes the CPU at size 128.");
  EXPECT_EQ(verdict(true, {{0.5, 2}, {0.5, 2}}),
            "x:0 is ahead of the CPU from size 16, the smallest tried. With transfer, it has not "
            "overtaken the CPU by size 32.");
  EXPECT_EQ(verdict(false, {{0.5, 0.5}, {2, 2}}),
            "x:0, which is not a GPU, has not overtaken the CPU by size 32, with transfer or "
            "without.");
}

}  // namespace
}  // namespace sprat::bench
