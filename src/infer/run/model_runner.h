// A trained model on rows of a table.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "infer/predict.h"

namespace sprat::infer {

/// It runs on the context's back end as it is, and says nothing. Both arguments must outlive it.
class ModelRunner {
 public:
  ModelRunner(const ModelData& model, Context& context);

  /// How many rows it encodes at a time.
  std::size_t block_rows() const { return block_rows_; }

  /// For each of `rows`, its value or the probability of each label, which is never 0. If the
  /// table is on disk, the rows rise. `encoder` is of the model's encoding and `table`.
  std::vector<double> run(const table::Table& table, const features::Encoder& encoder,
                          std::span<const std::uint32_t> rows);

 private:
  void add_bag(std::size_t index, const table::Table& table, std::span<const std::uint32_t> rows,
               double* results);

  const ModelData& model_;
  Context& context_;
  std::size_t block_rows_;
  std::vector<std::unique_ptr<Predictor>> predictors_;
  Dataset block_;
  std::vector<RowIndex> indices_;
};

/// From the mean of a regression's members to its predictions.
void adjust(const ModelData& model, std::span<const features::Encoder::Adjustment> adjustments,
            std::span<double> values);

using TakeBlock = FunctionRef<void(std::span<const std::uint32_t>, std::span<const double>)>;

/// Checks the memory, chooses a device, and hands `take` each block of `rows` with its results. It
/// will keep `kept_bytes` of each result.
void run_model(const ModelData& model, const MatchedTable& matched, const features::RowSet& rows,
               double kept_bytes, Context& context, TakeBlock take);

}  // namespace sprat::infer
