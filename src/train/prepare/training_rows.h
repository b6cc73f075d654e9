// The rows of a table as a back end trains on them.
#pragma once

#include <cstdint>
#include <span>

#include "features/encode.h"
#include "features/target.h"
#include "model/objective.h"
#include "train/prepare/weights.h"

namespace sprat::training {

/// The table, encoding, target and weights must outlive it.
class TrainingRows {
 public:
  TrainingRows(features::Encoder encoder, const features::FittedTarget& fitted,
               const RowWeights& weights, const ColumnOptions& options, ThreadPool& pool);
  /// Rows of another table, weighted as those of `like` are.
  TrainingRows(features::Encoder encoder, const features::FittedTarget& fitted,
               const RowWeights& weights, const TrainingRows& like);

  /// Empty if they have none.
  const std::vector<double>& class_weights() const { return scale_.by_class; }
  double exposure(std::uint32_t row) const { return weights_.exposure(row); }
  const features::RowSet& rows() const { return fitted_.labelled.rows; }
  RowShape shape() const { return objective_->row_shape(encoder_.inputs()); }
  std::size_t row_bytes() const { return shape().stride() * sizeof(float); }

  /// Writes some of the rows, which rise, to `data` from its row `first` on.
  void encode(std::span<const std::uint32_t> rows, Dataset& data, std::size_t first) const;

 private:
  features::Encoder encoder_;
  ObjectivePtr objective_;
  const features::FittedTarget& fitted_;
  const RowWeights& weights_;
  LossScale scale_;
  ThreadPool& pool_;
};

}  // namespace sprat::training
