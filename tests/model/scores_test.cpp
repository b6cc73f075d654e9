// Scores, against values worked out by hand.
#include "infer/metrics/scores.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "base/random.h"
#include "model/two_targets.h"

namespace sprat::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::Pair;

features::Target target_of_width(std::size_t width) {
  if (width == 1) return {.task = Task::regression};
  return {.labels = std::vector<std::string>(width)};
}

Scores exact_scores(std::span<const double> results, std::span<const double> actual) {
  const features::Target target = target_of_width(results.size() / actual.size());
  const ObjectivePtr objective = objective_for(target);
  infer::ScoreSum sum(target, *objective);
  sum.add(results, actual);
  return sum.scores();
}

TEST(Scores, AnObjectiveAddsItsOwn) {
  const features::Target target = target_of_width(1);
  const TwoTargets objective;
  infer::ScoreSum sum(target, objective);
  sum.add(std::vector<double>{1, 2, 6}, std::vector<double>{1, 3, 8});
  // Its second target is twice the first.
  EXPECT_DOUBLE_EQ(sum.scores().at("product"), (0 + 1 * 4 + 2 * 10) / 3.0);
  EXPECT_EQ(sum.scores().at("mae"), 1);
}

TEST(Scores, Classification) {
  std::vector<double> probabilities;
  for (const double p : {0.1, 0.4, 0.4, 0.8}) probabilities.insert(probabilities.end(), {1 - p, p});
  EXPECT_THAT(exact_scores(probabilities, std::vector<double>{0, 0, 1, 1}),
              ElementsAre(Pair("accuracy", 0.75), Pair("auc", 0.875),
                          Pair("average_precision", DoubleEq((1 + 2.0 / 3) / 2)),
                          Pair("f1", DoubleEq(2.0 / 3)),
                          Pair("log_loss", DoubleEq(-std::log(0.9 * 0.6 * 0.4 * 0.8) / 4)),
                          Pair("precision", 1), Pair("recall", 0.5)));
  EXPECT_TRUE(std::isnan(exact_scores(probabilities, std::vector<double>(4, 1)).at("auc")));
}

TEST(Scores, Regression) {
  EXPECT_THAT(exact_scores(std::vector<double>{1, 2, 6}, std::vector<double>{1, 3, 8}),
              ElementsAre(Pair("mae", 1), Pair("r2", DoubleEq(1 - 5.0 / 26)),
                          Pair("rmse", DoubleEq(std::sqrt(5.0 / 3)))));
}

TEST(Scores, ALargeMeanCostsNoPrecision) {
  EXPECT_NEAR(exact_scores(std::vector{1e12 + 1, 1e12 + 2, 1e12 + 6},
                           std::vector{1e12 + 1, 1e12 + 3, 1e12 + 8})
                  .at("r2"),
              1 - 5.0 / 26, 1e-9);
}

TEST(Scores, PastTheirMemoryOnlyTheRankingsChangeAndHardlyAtAll) {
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
    const features::Target target = target_of_width(classes);
    const ObjectivePtr objective = objective_for(target);
    infer::ScoreSum sum(target, *objective, 1 << 20);
    for (std::size_t first = 0; first < labels.size(); first += 1000) {
      sum.add(std::span(chances).subspan(first * classes, 1000 * classes),
              std::span(labels).subspan(first, 1000));
    }
    const Scores exact = exact_scores(chances, labels);
    EXPECT_FALSE(sum.exact());
    for (const auto& [name, score] : sum.scores())
      EXPECT_NEAR(score, exact.at(name),
                  name == "auc"                 ? 1e-5
                  : name == "average_precision" ? 1e-3
                                                : 0)
          << name;
  }
}

TEST(Scores, AnEstimateLeavesOutWhatIsUndefined) {
  const double nan = std::nan("");
  const Estimates estimates = infer::estimate_scores(
      std::vector<Scores>{{{"a", 1}, {"b", nan}}, {{"a", nan}, {"b", 4}}, {{"a", 5}, {"b", nan}}});
  EXPECT_EQ(estimates.at("a").mean, 3);
  EXPECT_DOUBLE_EQ(estimates.at("a").spread, std::sqrt(8));
  EXPECT_EQ(estimates.at("b").mean, 4);
  EXPECT_TRUE(std::isnan(estimates.at("b").spread));
}

}  // namespace
}  // namespace sprat::test
