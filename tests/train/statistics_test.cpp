// Curves, folds and calibration, against values worked out by hand.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "base/random.h"
#include "features/curve.h"
#include "support/property.h"
#include "train/bag.h"

namespace sprat::test {
namespace {

TEST(Curve, ScalesByMedianAndQuartilesThenClips) {
  const features::Curve curve = features::fit_curve({0, 10, 20, 30, 1e9}, 8);
  EXPECT_EQ(curve.centre, 20);
  EXPECT_EQ(curve.spread, 20);
  EXPECT_DOUBLE_EQ(curve.scale(80), 3 / std::sqrt(2));
  EXPECT_DOUBLE_EQ(curve.scale(-1e308), -3);
  EXPECT_EQ(curve.position(0), 1);
  EXPECT_EQ(curve.position(30), 4);
}

TEST(Curve, AMostlyZeroColumnKeepsItsKnotsForTheRest) {
  std::vector<double> values(9000, 0);
  for (int value = 1; value <= 1000; ++value) values.push_back(value);
  EXPECT_NEAR(static_cast<double>(features::fit_curve(values, 20).knots.size()), 22, 3);
}

TEST(Curve, PositionsRiseAndStayOnTheKnots) {
  check_property(200, [](const std::vector<double>& drawn, double a, double b) {
    std::vector<double> values = drawn;
    values.push_back(0);
    const features::Curve curve = features::fit_curve(values, 8);
    const double low = curve.position(std::min(a, b));
    const double high = curve.position(std::max(a, b));
    RC_ASSERT(0 <= low);
    RC_ASSERT(low <= high + 1e-6);
    RC_ASSERT(high <= static_cast<double>(curve.knots.size() - 1));
  });
}

TEST(Folds, EachRowIsHeldOutOnceAndEachClassIsShared) {
  Dataset data(100, 1);
  for (std::size_t row = 0; row < 10; ++row) data.target(row) = 1;
  std::vector<int> held(100);
  for (const Member& member : training::fold_members(data, Task::classification, 5, 1)) {
    EXPECT_EQ(member.rows.size(), 80);
    EXPECT_EQ(std::ranges::count_if(member.held_out, [](RowIndex row) { return row < 10; }), 2);
    for (const RowIndex row : member.held_out) {
      ++held[row];
      EXPECT_FALSE(std::ranges::binary_search(member.rows, row));
    }
  }
  EXPECT_EQ(held, std::vector<int>(100, 1));
}

TEST(Calibration, UndoesOverconfidence) {
  Random random(0);
  Dataset data(20000, 1);
  Job job = {.network = Network(DenseChain{{1, 1}}), .members = {{}}};
  std::vector<Outputs> outputs(1);
  for (RowIndex row = 0; row < data.rows(); ++row) {
    const double logit = 2 * random.normal();
    data.target(row) = random.uniform() < 1 / (1 + std::exp(-logit)) ? 1 : 0;
    data.weight(row) = 1;
    job.members[0].held_out.push_back(row);
    outputs[0].push_back(static_cast<float>(2.5 * logit));
  }
  EXPECT_NEAR(training::calibrate(job, data, outputs), 0.4, 0.02);
}

}  // namespace
}  // namespace sprat::test
