#include "infer/metrics/scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "table/spelling.h"

namespace sprat::infer {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// Over those that are defined.
class DefinedMean {
 public:
  void add(double value) {
    if (!std::isnan(value)) mean_.add({value, 1});
  }
  double value() const { return mean_.weight > 0 ? mean_.mean() : undefined; }

 private:
  WeightedMean mean_;
};

}  // namespace

bool higher_is_better(std::string_view score) {
  return table::is_among(
      score, {"accuracy", "auc", "average_precision", "f1", "precision", "r2", "recall"});
}

ScoreSum::ScoreSum(const features::Target& target, const Objective& objective,
                   std::size_t exact_bytes)
    : target_(target),
      objective_(objective),
      width_(target.width()),
      decisions_(target.labels.size()),
      rankings_(width_ > 2 ? 0 : target.positive, width_ > 2 ? width_ : width_ - 1, exact_bytes) {
  has_own_ = !task_scores().contains(std::string(objective.traits().main_score));
}

void ScoreSum::add(std::span<const double> results, std::span<const double> actual,
                   std::span<const double> weights) {
  for (std::size_t row = 0; row < actual.size(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    const auto prediction = results.subspan(row * width_, width_);
    ++rows_;
    if (weight == 0) continue;
    weight_ += weight;
    if (has_own_) own_loss_ += weight * own_error(prediction, actual[row]);
    if (width_ == 1) {
      add_value(prediction[0], actual[row], weight);
    } else {
      add_chances(prediction, static_cast<std::size_t>(actual[row]), weight);
    }
  }
}

void ScoreSum::add_value(double predicted, double actual, double weight) {
  const double error = predicted - actual;
  loss_ += weight * error * error;
  absolute_ += weight * std::abs(error);
  actual_.add(actual, weight);
  if (target_.metric == Metric::rmsle)
    squared_logs_ +=
        weight * std::pow(std::log1p(std::max(predicted, 0.0)) - std::log1p(actual), 2);
}

void ScoreSum::add_chances(std::span<const double> chances, std::size_t label, double weight) {
  loss_ -= weight * std::log(chances[label]);
  const std::size_t decided = target_.decide(chances);
  decisions_[label].actual += weight;
  decisions_[decided].predicted += weight;
  if (decided == label) decisions_[label].right += weight;
  rankings_.add(chances, label, weight);
}

double ScoreSum::own_error(std::span<const double> prediction, double actual) const {
  std::array<float, RowShape::most_target_columns> targets{};
  objective_.encode(target_, {&actual, 1}, targets);
  return objective_.prediction_error(
      target_, prediction[objective_.scored_column(target_, targets)], targets);
}

Scores ScoreSum::task_scores() const {
  if (width_ == 1) {
    Scores scores = {{"rmse", std::sqrt(loss_ / weight_)},
                     {"mae", absolute_ / weight_},
                     {"r2", actual_.squares > 0 ? 1 - loss_ / actual_.squares : undefined}};
    if (target_.metric == Metric::rmsle) scores["rmsle"] = std::sqrt(squared_logs_ / weight_);
    return scores;
  }
  DefinedMean auc;
  DefinedMean average;
  for (const Ranking& ranking : rankings_.all()) {
    auc.add(area_under_roc(ranking));
    average.add(average_precision(ranking));
  }
  DefinedMean precision;
  DefinedMean recall;
  DefinedMean f1;
  double right = 0;
  for (std::size_t label = 0; label < width_; ++label) {
    const Decisions& own = decisions_[label];
    right += own.right;
    if ((width_ == 2 && label != target_.positive) || own.actual + own.predicted == 0) continue;
    // As in scikit-learn, 0 of 0 is 0.
    precision.add(own.right > 0 ? own.right / own.predicted : 0);
    recall.add(own.right > 0 ? own.right / own.actual : 0);
    f1.add(2 * own.right / (own.actual + own.predicted));
  }
  return {{"log_loss", loss_ / weight_},
          {"accuracy", right / weight_},
          {"auc", auc.value()},
          {"average_precision", average.value()},
          {"precision", precision.value()},
          {"recall", recall.value()},
          {"f1", f1.value()}};
}

Scores ScoreSum::scores() const {
  Scores scores = task_scores();
  // This changes nothing if the objective's score is one of those.
  scores.emplace(objective_.traits().main_score,
                 objective_.score(own_loss_ / weight_, target_.spread));
  return scores;
}

Estimates estimate_scores(std::span<const Scores> measurements) {
  Estimates estimates;
  for (const auto& entry : measurements.front()) {
    RunningVariance defined;
    for (const Scores& scores : measurements) {
      if (const double value = scores.at(entry.first); !std::isnan(value)) defined.add(value);
    }
    const auto [count, mean, squares] = defined;
    estimates[entry.first] = {count > 0 ? mean : undefined,
                              count > 1 ? std::sqrt(squares / (count - 1)) : undefined};
  }
  return estimates;
}

}  // namespace sprat::infer
