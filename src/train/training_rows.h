// The rows of a table as a back end trains on them.
#pragma once

#include <cstdint>
#include <span>

#include "features/encode.h"
#include "features/target.h"
#include "network/dataset.h"
#include "train/weights.h"

namespace sprat {

/// The table, encoding, target and weights must outlive it.
class TrainingRows {
 public:
  TrainingRows(const Table& table, const Encoding& encoding, const FittedTarget& fitted,
               const RowWeights& weights, const TrainOptions& options, ThreadPool& pool);

  const RowSet& rows() const { return fitted_.labelled.rows; }
  std::size_t inputs() const { return inputs_; }
  std::size_t row_bytes() const { return (inputs_ + 2) * sizeof(float); }

  /// Writes some of the rows, which rise, to `data` from its row `first` on.
  void encode(std::span<const std::uint32_t> rows, Dataset& data, std::size_t first) const;

 private:
  Encoder encoder_;
  std::size_t inputs_;
  const FittedTarget& fitted_;
  const RowWeights& weights_;
  LossScale scale_;
  ThreadPool& pool_;
};

}  // namespace sprat
