// Curves, folds, calibration and scores, against values worked out by hand.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "base/random.h"
#include "features/curve.h"
#include "infer/scores.h"
#include "support/property.h"
#include "train/bag.h"

namespace sprat::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::Pair;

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

TEST(Scores, Classification) {
  std::vector<double> probabilities;
  for (const double p : {0.1, 0.4, 0.4, 0.8}) probabilities.insert(probabilities.end(), {1 - p, p});
  EXPECT_THAT(infer::exact_scores(probabilities, std::vector<double>{0, 0, 1, 1}),
              ElementsAre(Pair("accuracy", 0.75), Pair("auc", 0.875),
                          Pair("log_loss", DoubleEq(-std::log(0.9 * 0.6 * 0.4 * 0.8) / 4))));
  EXPECT_TRUE(std::isnan(infer::exact_scores(probabilities, std::vector<double>(4, 1)).at("auc")));
}

TEST(Scores, Regression) {
  EXPECT_THAT(infer::exact_scores(std::vector<double>{1, 2, 6}, std::vector<double>{1, 3, 8}),
              ElementsAre(Pair("mae", 1), Pair("r2", DoubleEq(1 - 5.0 / 26)),
                          Pair("rmse", DoubleEq(std::sqrt(5.0 / 3)))));
}

TEST(Scores, ALargeMeanCostsNoPrecision) {
  EXPECT_NEAR(infer::exact_scores(std::vector{1e12 + 1, 1e12 + 2, 1e12 + 6},
                                  std::vector{1e12 + 1, 1e12 + 3, 1e12 + 8})
                  .at("r2"),
              1 - 5.0 / 26, 1e-9);
}

TEST(Scores, PastTheirMemoryOnlyTheAucChangesAndHardlyAtAll) {
  for (const std::size_t classes : {2, 5}) {
    Random random(classes);
    std::vector<double> chances;
    std::vector<double> labels;
    for (std::size_t row = 0; row < 30000; ++row) {
      const std::size_t label = row * classes / 30000;  // Sorted, as files often are.
      labels.push_back(static_cast<double>(label));
      std::vector<double> odds(classes);
      for (double& each : odds) each = std::exp(3 * random.normal());
      odds[label] *= 20;
      const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
      for (const double each : odds) chances.push_back(each / total);
    }
    infer::ScoreSum sum(classes, 1 << 20);
    for (std::size_t first = 0; first < labels.size(); first += 1000) {
      sum.add(std::span(chances).subspan(first * classes, 1000 * classes),
              std::span(labels).subspan(first, 1000));
    }
    const infer::Scores exact = infer::exact_scores(chances, labels);
    EXPECT_FALSE(sum.exact());
    EXPECT_THAT(sum.scores(), ElementsAre(Pair("accuracy", exact.at("accuracy")),
                                          Pair("auc", testing::DoubleNear(exact.at("auc"), 1e-5)),
                                          Pair("log_loss", exact.at("log_loss"))));
  }
}

TEST(Scores, AnEstimateLeavesOutWhatIsUndefined) {
  const double nan = std::nan("");
  const Estimates estimates = infer::estimate_scores(std::vector<infer::Scores>{
      {{"a", 1}, {"b", nan}}, {{"a", nan}, {"b", 4}}, {{"a", 5}, {"b", nan}}});
  EXPECT_EQ(estimates.at("a").mean, 3);
  EXPECT_DOUBLE_EQ(estimates.at("a").spread, std::sqrt(8));
  EXPECT_EQ(estimates.at("b").mean, 4);
  EXPECT_TRUE(std::isnan(estimates.at("b").spread));
}

}  // namespace
}  // namespace sprat::test
