// The scores that users are shown.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "infer/evaluate.h"
#include "infer/metrics/ranking.h"

namespace sprat::infer {

bool higher_is_better(std::string_view score);

/// By Welford's method, which loses nothing to a large mean.
struct RunningVariance {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the deviations from the mean.

  void add(double value, double weight = 1) {
    const double deviation = value - mean;
    mean += weight * deviation / (count += weight);
    squares += weight * deviation * (value - mean);
  }
};

/// The scores of predictions that come a block at a time. How they are cut makes no difference.
class ScoreSum {
 public:
  /// The target and the objective must outlive it. `exact_bytes` is as for `Rankings`.
  ScoreSum(const features::Target& target, const Objective& objective,
           std::size_t exact_bytes = SIZE_MAX);

  /// `results` has a prediction for each of `actual`, which are values or indices of labels.
  /// Without `weights`, each is 1.
  void add(std::span<const double> results, std::span<const double> actual,
           std::span<const double> weights = {});

  std::size_t rows() const { return rows_; }
  bool exact() const { return rankings_.exact(); }
  const Rankings& rankings() const { return rankings_; }

  /// Those of the task, and the objective's or the metric's if that is another. Of two labels they
  /// are the positive one's. Of more, they are means over the labels, each against the rest.
  Scores scores() const;

 private:
  /// The weights of the rows that have a label, that are given it, and both.
  struct Decisions {
    double actual = 0;
    double predicted = 0;
    double right = 0;
  };

  Scores task_scores() const;
  void add_value(double predicted, double actual, double weight);
  void add_chances(std::span<const double> chances, std::size_t label, double weight);
  double own_error(std::span<const double> prediction, double actual) const;

  const features::Target& target_;
  const Objective& objective_;
  std::size_t width_;
  std::size_t rows_ = 0;
  double weight_ = 0;

  double loss_ = 0;  ///< Logarithmic, or squared.
  double absolute_ = 0;
  double squared_logs_ = 0;
  RunningVariance actual_;
  std::vector<Decisions> decisions_;
  Rankings rankings_;
  bool has_own_ = false;  ///< Whether the objective's score is none of the task's.
  double own_loss_ = 0;
};

}  // namespace sprat::infer
