// How well each label's probability puts that label's rows above the others.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sprat/assessment.h"

namespace sprat::infer {

/// Of the rows that do not have a label, and of those that do.
using LabelWeights = std::array<double, 2>;

/// Rows that are tied, or among which there is no positive.
struct Rank {
  double chance = 0;  ///< The least, if there are positives.
  LabelWeights rows{};
};
/// By falling chance.
using Ranking = std::vector<Rank>;

/// The chance that a positive row outranks a negative one, with ties as half. NaN without both.
double area_under_roc(const Ranking& ranking);
/// The mean over the positive rows of the precision down to each. NaN if there are none.
double average_precision(const Ranking& ranking);
std::vector<OperatingPoint> precision_recall_curve(const Ranking& ranking, std::size_t most_points);

class Rankings {
 public:
  /// For `count` labels from `first` on. Every row is kept until they would take more than
  /// `exact_bytes`, and from then on histograms of at most that size.
  Rankings(std::size_t first, std::size_t count, std::size_t exact_bytes)
      : first_(first), count_(count), exact_bytes_(exact_bytes) {}

  /// `chances` has all labels'.
  void add(std::span<const double> chances, std::size_t label, double weight);

  bool exact() const { return bins_.empty(); }
  std::vector<Ranking> all() const { return exact() ? from_rows() : from_bins(); }

 private:
  struct Row {
    double weight;
    std::size_t label;  ///< Counted from `first_`, so that it may have wrapped round.
  };

  void add_to_bins(std::span<const double> chances, const Row& row);
  std::vector<Ranking> from_rows() const;
  std::vector<Ranking> from_bins() const;

  std::size_t first_;
  std::size_t count_;
  std::size_t exact_bytes_;
  std::vector<double> chances_;  ///< Row-major.
  std::vector<Row> rows_;
  std::vector<LabelWeights> bins_;  ///< A run for each label.
};

}  // namespace sprat::infer
