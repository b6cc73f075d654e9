// Curves, folds and calibration, against values worked out by hand.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "base/random.h"
#include "features/encoding.h"
#include "support/property.h"
#include "train/bag.h"

namespace sprat::test {
namespace {

using features::PiecewiseLinear;

double position(const PiecewiseLinear& curve, double value) {
  return features::cast<double>(PiecewiseLinear::encode(parameters_of(curve), value));
}

TEST(Curve, ScalesByMedianAndQuartilesThenClips) {
  const PiecewiseLinear curve = PiecewiseLinear::fit({0, 10, 20, 30, 1e9}, 8);
  EXPECT_EQ(curve.centre, 20);
  EXPECT_EQ(curve.spread, 20);
  EXPECT_DOUBLE_EQ(PiecewiseLinear::scale(parameters_of(curve), 80.0), 3 / std::sqrt(2));
  EXPECT_DOUBLE_EQ(PiecewiseLinear::scale(parameters_of(curve), -1e308), -3);
  EXPECT_EQ(position(curve, 0), 1);
  EXPECT_EQ(position(curve, 30), 4);
}

TEST(Curve, AMostlyZeroColumnKeepsItsKnotsForTheRest) {
  std::vector<double> values(9000, 0);
  for (int value = 1; value <= 1000; ++value) values.push_back(value);
  EXPECT_NEAR(static_cast<double>(PiecewiseLinear::fit(values, 20).knots.size()), 22, 3);
}

TEST(Curve, PositionsRiseAndStayOnTheKnots) {
  check_property(200, [](const std::vector<double>& drawn, double a, double b) {
    std::vector<double> values = drawn;
    values.push_back(0);
    const PiecewiseLinear curve = PiecewiseLinear::fit(values, 8);
    const double low = position(curve, std::min(a, b));
    const double high = position(curve, std::max(a, b));
    RC_ASSERT(0 <= low);
    RC_ASSERT(low <= high + 1e-6);
    RC_ASSERT(high <= static_cast<double>(curve.knots.size() - 1));
  });
}

TEST(DateParts, AreThoseOfTheStandardLibrary) {
  using features::DatePart;
  const auto check = [](double seconds) {
    const table::CivilTime time = table::civil_time(seconds);
    ASSERT_EQ(date_part(seconds, DatePart::day_of_year), time.day_of_year) << seconds;
    ASSERT_EQ(date_part(seconds, DatePart::day_of_month), time.day) << seconds;
    ASSERT_EQ(date_part(seconds, DatePart::weekday), time.weekday) << seconds;
    ASSERT_EQ(date_part(seconds, DatePart::time_of_day), time.second_of_day) << seconds;
  };
  // Every day of 400 years, after which the calendar repeats.
  for (int day = -50'000; day < 100'000; ++day)
    check(day * features::seconds_per_day - (day % 3) * 1e-5);
  for (const double edge : {table::earliest_time, table::latest_time, -1e300, 1e300}) check(edge);
}

TEST(Folds, EachRowIsHeldOutOnceAndEachClassIsShared) {
  Dataset data(100, 1);
  for (std::size_t row = 0; row < 10; ++row) data.target(row) = 1;
  std::vector<int> held(100);
  for (const Member& member : training::fold_members(data, Task::classification, 5, 5, 1)) {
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
