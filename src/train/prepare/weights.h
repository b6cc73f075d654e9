// How much each row counts in the loss.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "features/target.h"
#include "model/objective.h"

namespace sprat::training {

/// Turns a row's own weight into its weight in the loss.
struct LossScale {
  std::vector<double> by_class;  ///< May be empty.
  double mean = 1;

  double apply(double weight, double target) const {
    return (by_class.empty() ? weight : weight * by_class[static_cast<std::size_t>(target)]) / mean;
  }
};

/// The weights of the rows themselves: those in a column, times those that were given apart. A row
/// with no exposure has none.
class RowWeights {
 public:
  /// `given` is empty, or has one for each row of the table.
  RowWeights(const table::Table& table, std::optional<std::size_t> column,
             std::span<const double> given, std::optional<std::size_t> exposure = {});

  /// Fails if it is missing or out of range. For one thread, and fastest for rising rows.
  double operator()(std::size_t row) const;

  /// If not, each is 1.
  bool are_given() const { return column_ != nullptr || !given_.empty() || exposure_ != nullptr; }

  /// 1 if there is no such column.
  double exposure(std::size_t row) const;
  /// The deviance of a total equals that of its rate, times this.
  double of_rate(std::size_t row, const Objective& objective) const;

  /// A row's own weight times its class's, scaled to average 1 over the rows that have a target.
  LossScale loss_scale(const features::FittedTarget& fitted, const ColumnOptions& options) const;

 private:
  double checked(double weight, std::size_t row, const table::Column* column) const;

  const table::Table& table_;
  const table::Column* column_;
  mutable std::optional<table::Cells> cells_;
  std::span<const double> given_;
  const table::Column* exposure_;
  mutable std::optional<table::Cells> exposures_;
};

}  // namespace sprat::training
