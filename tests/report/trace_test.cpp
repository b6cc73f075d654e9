#include "report/recorders/trace.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace sprat::report {
namespace {

TEST(Trace, AShortOneKeepsEveryPoint) {
  Trace trace;
  double x = 0;
  for (const double y : {3.0, 1.0, std::nan(""), 1.0}) trace.add({x++, y});
  for (const auto& points : {trace.extremes(), trace.means(10)}) {
    ASSERT_EQ(points.size(), 3);
    EXPECT_EQ(points[0].y, 3);
    EXPECT_EQ(points[2].x, 3);
  }
}

TEST(Trace, ALongOneKeepsItsPeaksAndMeansInBoundedMemory) {
  Trace line;
  Trace spikes;
  for (int i = 0; i < 300'001; ++i) {
    line.add({1.0 * i, 2.0 * i});
    spikes.add({1.0 * i, i == 777 ? 9 : i == 299'999 ? -9 : std::sin(i)});
  }
  const std::vector<Point> extremes = spikes.extremes();
  EXPECT_LE(extremes.size(), 2 * Trace::capacity);
  EXPECT_TRUE(std::ranges::is_sorted(extremes, {}, &Point::x));
  EXPECT_EQ(std::ranges::max(extremes, {}, &Point::y).x, 777);
  EXPECT_EQ(std::ranges::min(extremes, {}, &Point::y).x, 299'999);

  const std::vector<Point> means = line.means(100);
  const auto length = static_cast<double>(line.points_per_mean(100));
  EXPECT_LE(means.size(), 100);
  EXPECT_EQ(static_cast<double>(means.size()), std::ceil(300'001 / length));
  for (std::size_t i = 0; i + 1 < means.size(); ++i)
    EXPECT_EQ(means[i].y, (2 * static_cast<double>(i) + 1) * length - 1);
}

}  // namespace
}  // namespace sprat::report
