// What every objective must satisfy. backend/agreement_test.cpp checks its CPU and GPU forms.
#include "model/objective.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "base/random.h"

namespace sprat::test {
namespace {

class EveryObjective : public testing::TestWithParam<ObjectivePtr> {
 protected:
  EveryObjective() {
    if (objective_.traits().task == Task::regression) {
      const bool linked = !objective_.traits().inverse_link.empty();
      target_ = {
          .task = Task::regression, .centre = linked ? 0.0 : 6.0, .spread = linked ? 5.5 : 3.0};
    } else {
      target_ = {.labels = {"a", "b"}, .positive = 0};
      if (objective_.traits().output_per_class) target_.labels.emplace_back("c");
    }
    target_.objective = objective_.name();
    std::iota(rows_.begin(), rows_.end(), 0);
    std::vector<double> values(data_.target_columns());
    for (const RowIndex row : rows_) {
      for (double& value : values) {
        value = target_.labels.empty() ? random_.uniform(0.5, 12)
                                       : static_cast<double>(random_.below(target_.labels.size()));
      }
      objective_.encode(target_, values, data_.targets(row));
      data_.weight(row) = static_cast<float>(random_.uniform(0.5, 1.5));
    }
    outputs_.resize(rows_.size() * width());
    for (float& output : outputs_) output = static_cast<float>(random_.normal());
  }

  std::size_t width() const { return objective_.outputs(target_); }
  std::span<const float> outputs(RowIndex row) const {
    return std::span(outputs_).subspan(row * width(), width());
  }
  std::vector<double> widened(RowIndex row) const {
    return {outputs(row).begin(), outputs(row).end()};
  }

  const Objective& objective_ = *GetParam();
  Random random_{1};
  features::Target target_;
  std::vector<RowIndex> rows_ = std::vector<RowIndex>(100);
  Dataset data_{rows_.size(), objective_.row_shape(0)};
  std::vector<float> outputs_;
};

TEST_P(EveryObjective, IsFoundByItsName) {
  ASSERT_NE(objective_for(target_), nullptr);
  EXPECT_EQ(objective_for(target_)->name(), objective_.name());
  EXPECT_LE(objective_.traits().target_columns, RowShape::most_target_columns);
}

TEST_P(EveryObjective, GradientMatchesFiniteDifferences) {
  constexpr double step = 1e-6;
  for (const RowIndex row : rows_) {
    std::vector<double> gradient = widened(row);
    objective_.gradient(gradient, data_.targets(row));
    for (std::size_t output = 0; output < width(); ++output) {
      const auto loss_at = [&](double shift) {
        std::vector<double> shifted = widened(row);
        shifted[output] += shift;
        return objective_.loss(shifted, data_.targets(row));
      };
      ASSERT_NEAR(gradient[output], (loss_at(step) - loss_at(-step)) / (2 * step), 1e-6);
    }
  }
}

TEST_P(EveryObjective, APredictionHasTheErrorOfItsOutputs) {
  for (const RowIndex row : rows_) {
    std::vector<double> prediction(target_.width());
    for (const double share : {0.25, 0.75})
      objective_.add_prediction(target_, outputs(row), 1, share, prediction.data());
    const double scored = prediction[objective_.scored_column(target_, data_.targets(row))];
    ASSERT_NEAR(objective_.prediction_error(target_, scored, data_.targets(row)),
                objective_.total_error(outputs(row), data_, {&row, 1}, 1).mean(), 1e-6);
  }
}

TEST(Softmax, ManyClassesGiveTheLossAndTheDerivativesOfDoublePrecision) {
  constexpr std::size_t classes = 1000;
  const ObjectivePtr softmax = make_objective("softmax");
  Dataset data(1, 0);
  data.target(0) = 999;
  data.weight(0) = 2;
  const std::vector<RowIndex> rows = {0};
  Random random(1);
  std::vector<float> logits(classes);
  for (const double spread : {0.0, 1.0, 300.0}) {
    for (float& logit : logits) logit = static_cast<float>(50 + spread * random.normal());
    const auto exact = [&](double scale) {
      return softmax->Objective::total_loss(logits, data, rows, scale).sum;
    };
    EXPECT_NEAR(softmax->total_loss(logits, data, rows, 1.3).sum, exact(1.3), 1e-5);
    Derivatives sums;
    softmax->add_scale_derivatives(logits, data, rows, 1.3, sums);
    EXPECT_NEAR(sums.slope, (exact(1.301) - exact(1.299)) / 2e-3, 1e-4);
    EXPECT_NEAR(sums.curvature, (exact(1.301) - 2 * exact(1.3) + exact(1.299)) / 1e-6, 1e-4);
  }
  logits[7] = std::nanf("");
  EXPECT_TRUE(std::isnan(softmax->total_loss(logits, data, rows).sum));
}

TEST_P(EveryObjective, StartsNearItsBaseline) {
  const std::vector<float> bias = objective_.initial_bias(width(), data_);
  ASSERT_EQ(bias.size(), width());
  for (std::size_t at = 0; at < outputs_.size(); ++at) outputs_[at] = bias[at % width()];
  const double baseline = objective_.baseline_loss(width(), data_, rows_, rows_).mean();
  EXPECT_NEAR(objective_.total_loss(outputs_, data_, rows_).mean(), baseline, 0.15 * baseline);
}

TEST_P(EveryObjective, ScaleDerivativesMatchFiniteDifferences) {
  constexpr double step = 1e-4;
  const auto loss_at = [&](double shift) {
    // Without logits there is nothing to scale.
    if (!objective_.traits().has_logits) return 0.0;
    return objective_.total_loss(outputs_, data_, rows_, 1.3 + shift).sum;
  };
  Derivatives sums;
  objective_.add_scale_derivatives(outputs_, data_, rows_, 1.3, sums);
  EXPECT_NEAR(sums.slope, (loss_at(step) - loss_at(-step)) / (2 * step), 1e-4);
  EXPECT_NEAR(sums.curvature, (loss_at(step) - 2 * loss_at(0) + loss_at(-step)) / step / step,
              1e-3);
}

TEST_P(EveryObjective, ScoreAgreesWithItsError) {
  constexpr double step = 1e-6;
  const double score = objective_.score(0.7, 3);
  EXPECT_NEAR(objective_.score_error(0.7, step, 3), objective_.score(0.7 + step, 3) - score, 1e-10);
}

TEST_P(EveryObjective, ItsLossAndItsScoreDoNotDependOnTheSpread) {
  if (target_.task != Task::regression || objective_.traits().kind == "huber") return;
  const auto in_own_units = [&](double spread) {
    const features::Target target = {.task = Task::regression, .spread = spread};
    std::vector<float> targets(1);
    objective_.encode(target, std::vector{7.0}, targets);
    const double output =
        objective_.traits().inverse_link.empty() ? 4 / spread : std::log(4 / spread);
    return std::pair(objective_.loss({&output, 1}, targets) * objective_.loss_unit(spread),
                     objective_.score(objective_.prediction_error(target, 4, targets), spread));
  };
  EXPECT_NEAR(in_own_units(1).first, in_own_units(30).first, 1e-5);
  EXPECT_NEAR(in_own_units(1).second, in_own_units(30).second, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(Registered, EveryObjective, testing::ValuesIn(all_objectives()),
                         [](const auto& test) { return std::string(test.param->traits().kind); });

TEST(Objective, OneThatIsUnknownOrUnsuitableIsRefused) {
  for (const char* name : {"", "nonesuch", "squared:", "squared:1", "squared:x"})
    EXPECT_EQ(make_objective(name), nullptr) << name;
  EXPECT_EQ(objective_for({.labels = {"a", "b"}, .objective = "squared"}), nullptr);
  EXPECT_EQ(objective_for({.labels = {"a", "b", "c"}, .objective = "binary"}), nullptr);
}

}  // namespace
}  // namespace sprat::test
