#include "train/prepare/training_rows.h"

namespace sprat::training {

TrainingRows::TrainingRows(features::Encoder encoder, const features::FittedTarget& fitted,
                           const RowWeights& weights, const ColumnOptions& options,
                           ThreadPool& pool)
    : encoder_(std::move(encoder)),
      objective_(objective_for(fitted.target)),
      fitted_(fitted),
      weights_(weights),
      scale_(weights.loss_scale(fitted, options)),
      pool_(pool) {}

TrainingRows::TrainingRows(features::Encoder encoder, const features::FittedTarget& fitted,
                           const RowWeights& weights, const TrainingRows& like)
    : encoder_(std::move(encoder)),
      objective_(like.objective_),
      fitted_(fitted),
      weights_(weights),
      scale_(like.scale_),
      pool_(like.pool_) {}

void TrainingRows::encode(std::span<const std::uint32_t> rows, Dataset& data,
                          std::size_t first) const {
  encoder_.encode(rows, data.row(first), data.stride(), pool_);
  table::Cells cells(*fitted_.labelled.column);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double exposure = weights_.exposure(rows[i]);
    const double value = exposure > 0 ? fitted_.labelled.value(cells, rows[i]) / exposure : 0;
    data.weight(first + i) =
        static_cast<float>(scale_.apply(weights_.of_rate(rows[i], *objective_), value));
    objective_->encode(fitted_.target, {&value, 1}, data.targets(first + i));
  }
}

}  // namespace sprat::training
