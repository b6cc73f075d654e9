#include "base/thread_pool.h"

#include <gtest/gtest.h>

#include <numeric>

#include "base/error.h"
#include "support/scratch.h"

namespace sprat::test {
namespace {

TEST(ThreadPool, VisitsEachIndexOnce) {
  ThreadPool pool(4);
  for (const std::size_t count : {0, 1, 3, 1000, 2}) {
    std::vector<int> visits(count);
    pool.for_each(count, [&](std::size_t index) { ++visits[index]; });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST(ThreadPool, ReportsTheFirstFailureAsALoopWould) {
  ThreadPool pool(4);
  const auto work = [](std::size_t index) {
    if (index >= 37) fail(std::to_string(index));
  };
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(error_from([&] { pool.for_each(100, work); }), "37\n");
  }
}

TEST(Barrier, NobodyPassesBeforeAllHaveWritten) {
  ThreadPool pool(3);
  Barrier barrier(3);
  std::vector<int> values(3);
  std::atomic<int> mismatches = 0;
  pool.run(3, [&](std::size_t worker) {
    for (int round = 1; round <= 200; ++round) {
      values[worker] = round;
      barrier.wait();
      if (std::accumulate(values.begin(), values.end(), 0) != 3 * round) ++mismatches;
      barrier.wait();
    }
  });
  EXPECT_EQ(mismatches, 0);
}

TEST(Barrier, WakesThoseWhoFallAsleepJustAsTheLastArrives) {
  ThreadPool pool(3);
  Barrier barrier(3);
  std::atomic<int> passed = 0;
  pool.run(3, [&](std::size_t worker) {
    for (int late = 400; late < 700; ++late) {  // In microseconds, around the end of the spin.
      if (worker == 0) std::this_thread::sleep_for(std::chrono::microseconds(late));
      barrier.wait();
      ++passed;
    }
  });
  EXPECT_EQ(passed, 900);
}

}  // namespace
}  // namespace sprat::test
