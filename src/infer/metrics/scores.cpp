#include "infer/metrics/scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace sprat::infer {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// The chance that a positive row outscores a negative one, with ties as half.
class Ranking {
 public:
  /// Rows with equal scores, above all those before.
  void add(double negatives, double positives) {
    wins_ += positives * (negatives_ + negatives / 2);
    negatives_ += negatives;
    positives_ += positives;
  }
  double area() const {
    return positives_ > 0 && negatives_ > 0 ? wins_ / (positives_ * negatives_) : undefined;
  }

 private:
  double negatives_ = 0;
  double positives_ = 0;
  double wins_ = 0;
};

/// Rises with `chance`. Bins are finest around even odds, yet tell 1e-100 from 1e-99.
std::size_t bin_of(double chance, std::size_t bins) {
  constexpr double lowest = -7.3;
  constexpr double highest = 4.4;
  const double place = std::asinh(std::log(chance / std::max(1 - chance, 1e-17)));
  const auto count = static_cast<double>(bins);
  return static_cast<std::size_t>(
      std::clamp((place - lowest) / (highest - lowest) * count, 0.0, count - 1));
}

}  // namespace

ScoreSum::ScoreSum(const features::Target& target, const Objective& objective,
                   std::size_t exact_bytes)
    : target_(target),
      objective_(objective),
      width_(target.width()),
      curves_(width_ > 2 ? width_ : width_ - 1),
      exact_bytes_(exact_bytes) {
  has_own_ = !task_scores().contains(std::string(objective.traits().main_score));
}

void ScoreSum::add(std::span<const double> results, std::span<const double> actual) {
  // A vector that grows holds up to three times its contents, and sorting takes a pair a row.
  const std::size_t row_bytes = 3 * (curves_ * sizeof(double) + sizeof(std::uint32_t)) + 16;
  for (std::size_t row = 0; row < actual.size(); ++row) {
    ++rows_;
    if (has_own_) add_to_own(results.subspan(row * width_, width_), actual[row]);
    if (width_ == 1) {
      const double error = results[row] - actual[row];
      loss_ += error * error;
      absolute_ += std::abs(error);
      actual_.add(actual[row]);
      continue;
    }
    const auto chances = results.subspan(row * width_, width_);
    const auto label = static_cast<std::uint32_t>(actual[row]);
    loss_ -= std::log(chances[label]);
    correct_ += std::ranges::max_element(chances) - chances.begin() == label ? 1 : 0;
    if (exact() && rows_ > exact_bytes_ / row_bytes) start_binning();
    const auto ranked = chances.last(curves_);
    if (exact()) {
      chances_.insert(chances_.end(), ranked.begin(), ranked.end());
      labels_.push_back(label);
    } else {
      add_to_bins(ranked, label);
    }
  }
}

void ScoreSum::add_to_own(std::span<const double> prediction, double actual) {
  std::array<float, RowShape::most_target_columns> targets{};
  objective_.encode(target_, {&actual, 1}, targets);
  own_loss_ += objective_.prediction_error(
      target_, prediction[objective_.scored_column(target_, targets)], targets);
}

void ScoreSum::add_to_bins(std::span<const double> chances, std::size_t label) {
  const std::size_t bins = bins_.size() / curves_;
  for (std::size_t curve = 0; curve < curves_; ++curve)
    ++bins_[curve * bins + bin_of(chances[curve], bins)][label == width_ - curves_ + curve ? 1 : 0];
}

void ScoreSum::start_binning() {
  bins_.resize(curves_ *
               std::clamp<std::size_t>(exact_bytes_ / 3 / curves_ / sizeof(Counts), 64, 1 << 16));
  const std::vector<double> chances = std::exchange(chances_, {});
  const std::vector<std::uint32_t> labels = std::exchange(labels_, {});
  for (std::size_t row = 0; row < labels.size(); ++row)
    add_to_bins(std::span(chances).subspan(row * curves_, curves_), labels[row]);
}

std::vector<double> ScoreSum::binned_areas() const {
  const std::size_t bins = bins_.size() / curves_;
  std::vector<double> areas(curves_);
  for (std::size_t curve = 0; curve < curves_; ++curve) {
    Ranking ranking;
    for (const Counts& bin : std::span(bins_).subspan(curve * bins, bins))
      ranking.add(bin[0], bin[1]);
    areas[curve] = ranking.area();
  }
  return areas;
}

/// Only a class's own rows are sorted, and the others are looked up among them. With many classes
/// those are few, and most others lie below them all.
std::vector<double> ScoreSum::exact_areas() const {
  const std::size_t first_label = width_ - curves_;
  std::vector<std::vector<double>> positives(curves_);
  for (std::size_t row = 0; row < rows_; ++row) {
    if (labels_[row] < first_label) continue;
    const std::size_t curve = labels_[row] - first_label;
    positives[curve].push_back(chances_[row * curves_ + curve]);
  }
  for (std::vector<double>& own : positives) std::ranges::sort(own);
  std::vector<double> losses(curves_);  // Pairs in the wrong order, with ties as half.
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t curve = 0; curve < curves_; ++curve) {
      const std::vector<double>& own = positives[curve];
      const double chance = chances_[row * curves_ + curve];
      if (own.empty() || chance < own.front() || labels_[row] == first_label + curve) continue;
      const auto [low, high] = std::equal_range(own.begin(), own.end(), chance);
      losses[curve] += static_cast<double>((low - own.begin()) + (high - own.begin())) / 2;
    }
  }
  std::vector<double> areas(curves_);
  for (std::size_t curve = 0; curve < curves_; ++curve) {
    const std::size_t own = positives[curve].size();
    const double pairs = static_cast<double>(own) * static_cast<double>(rows_ - own);
    areas[curve] = pairs > 0 ? (pairs - losses[curve]) / pairs : undefined;
  }
  return areas;
}

Scores ScoreSum::task_scores() const {
  const auto count = static_cast<double>(rows_);
  if (width_ == 1) {
    return {{"rmse", std::sqrt(loss_ / count)},
            {"mae", absolute_ / count},
            {"r2", actual_.squares > 0 ? 1 - loss_ / actual_.squares : undefined}};
  }
  WeightedMean auc;
  for (const double area : exact() ? exact_areas() : binned_areas()) {
    if (!std::isnan(area)) auc.add({area, 1});
  }
  return {{"log_loss", loss_ / count},
          {"accuracy", correct_ / count},
          {"auc", auc.weight > 0 ? auc.mean() : undefined}};
}

Scores ScoreSum::scores() const {
  Scores scores = task_scores();
  // This changes nothing if the objective's score is one of those.
  scores.emplace(objective_.traits().main_score,
                 objective_.score(own_loss_ / static_cast<double>(rows_), target_.spread));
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
