// The scores that users are shown.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "infer/evaluate.h"

namespace sprat::infer {

/// By Welford's method, which loses nothing to a large mean.
struct RunningVariance {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the deviations from the mean.

  void add(double value) {
    const double deviation = value - mean;
    mean += deviation / ++count;
    squares += deviation * (value - mean);
  }
};

/// The scores of predictions that come a block at a time. How they are cut makes no difference.
class ScoreSum {
 public:
  /// The target and the objective must outlive it. The AUC needs every row: once they would take
  /// more than `exact_bytes`, it is worked out from histograms of at most that size.
  ScoreSum(const features::Target& target, const Objective& objective,
           std::size_t exact_bytes = SIZE_MAX);

  /// `results` has a prediction for each of `actual`, which are values or indices of labels.
  void add(std::span<const double> results, std::span<const double> actual);

  std::size_t rows() const { return rows_; }
  bool exact() const { return bins_.empty(); }

  /// `log_loss`, `accuracy` and `auc`, or `rmse`, `mae` and `r2`, and the objective's own if it is
  /// another. With more than two classes the AUC is the mean over those present, each against the
  /// rest.
  Scores scores() const;

 private:
  /// How many rows are not of a class, and how many are.
  using Counts = std::array<double, 2>;

  Scores task_scores() const;
  void add_to_own(std::span<const double> prediction, double actual);
  void add_to_bins(std::span<const double> chances, std::size_t label);
  void start_binning();
  std::vector<double> binned_areas() const;
  std::vector<double> exact_areas() const;

  const features::Target& target_;
  const Objective& objective_;
  std::size_t width_;
  std::size_t curves_;  ///< The last so many classes each have an ROC curve.
  std::size_t exact_bytes_;
  std::size_t rows_ = 0;

  double loss_ = 0;  ///< Logarithmic, or squared.
  double correct_ = 0;
  double absolute_ = 0;
  RunningVariance actual_;
  bool has_own_ = false;  ///< Whether the objective's score is none of the task's.
  double own_loss_ = 0;

  std::vector<double> chances_;  ///< Row-major, one for each curve.
  std::vector<std::uint32_t> labels_;
  std::vector<Counts> bins_;  ///< A run for each curve.
};

}  // namespace sprat::infer
