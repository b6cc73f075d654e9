// The scores that users are shown.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sprat/assessment.h"

namespace sprat::infer {

using Scores = std::map<std::string, double>;

/// The scores of predictions that come a block at a time. How they are cut makes no difference.
class ScoreSum {
 public:
  /// `width` is the number of classes, or 1 for regression. The AUC needs every row: once they
  /// would take more than `exact_bytes`, it is worked out from histograms of at most that size.
  ScoreSum(std::size_t width, std::size_t exact_bytes);

  /// `results` has `width` numbers for each of `actual`, which are values or indices of labels.
  void add(std::span<const double> results, std::span<const double> actual);

  std::size_t rows() const { return rows_; }
  bool exact() const { return bins_.empty(); }

  /// `log_loss`, `accuracy` and `auc`, or `rmse`, `mae` and `r2`. With more than two classes the
  /// AUC is the mean over those present, each against the rest.
  Scores scores() const;

 private:
  /// How many rows are not of a class, and how many are.
  using Tally = std::array<double, 2>;

  void add_value(double predicted, double actual);
  void add_to_bins(std::span<const double> chances, std::size_t label);
  void start_binning();
  double area_under_curve(std::size_t curve) const;

  std::size_t width_;
  std::size_t curves_;  ///< The last so many classes each have an ROC curve.
  std::size_t exact_bytes_;
  std::size_t rows_ = 0;

  double loss_ = 0;  ///< Logarithmic, or squared.
  double correct_ = 0;
  double absolute_ = 0;
  double mean_ = 0;
  double variation_ = 0;

  std::vector<double> chances_;  ///< Row-major, one for each curve.
  std::vector<std::uint32_t> labels_;
  std::vector<Tally> bins_;  ///< A run for each curve.
};

/// Of all the rows at once. The arguments are as for `ScoreSum::add`.
Scores exact_scores(std::span<const double> results, std::span<const double> actual);

/// Each score's mean and spread over the measurements that define it.
Estimates estimate_scores(std::span<const Scores> measurements);

}  // namespace sprat::infer
