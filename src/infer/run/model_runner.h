// A trained model on rows of a table.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "infer/explain/explainer.h"
#include "infer/intervals.h"
#include "infer/predict.h"

namespace sprat::infer {

/// What is wanted beside each prediction.
struct Additions {
  std::optional<ErrorBounds> interval;
  bool explain = false;
};

/// It runs on the context's back end as it is, and says nothing. The model and the context must
/// outlive it.
class ModelRunner {
 public:
  ModelRunner(const CompiledModel& model, const Additions& additions, Context& context);

  /// How many rows it encodes at a time.
  std::size_t block_rows() const { return block_rows_; }

  /// If the table is on disk, the rows rise. `encoder` is of the model's encoding and `table`.
  Results run(const table::Table& table, const features::Encoder& encoder,
              std::span<const std::uint32_t> rows);

 private:
  void add_bag(std::size_t index, const table::Table& table, std::span<const std::uint32_t> rows,
               double* values);

  const ModelData& model_;
  Context& context_;
  std::optional<ErrorBounds> interval_;
  std::optional<Explainer> explainer_;
  std::size_t block_rows_;
  std::vector<std::unique_ptr<Predictor>> predictors_;
  Dataset block_;
  std::vector<RowIndex> indices_;
};

/// Adds one member's share of a row's prediction to `sums`, unless its outputs have overflowed.
inline bool add_member(const ModelData& model, const Bag& bag, std::span<const float> outputs,
                       double* sums) {
  if (!std::ranges::all_of(outputs, [](float output) { return std::isfinite(output); }))
    return false;
  bag.network.objective->add_prediction(model.target, outputs, bag.logit_scale,
                                        bag.weight / static_cast<double>(bag.members.size()), sums);
  return true;
}

/// From the mean of a regression's members to its predictions.
void adjust(const ModelData& model, std::span<const features::Encoder::Adjustment> adjustments,
            std::span<double> values);

using TakeBlock = FunctionRef<void(std::span<const std::uint32_t>, Results&)>;

/// Checks the memory, chooses a device, and hands `take` each block of `rows` with its results.
/// `kept` says whether it will hold them all.
void run_model(const CompiledModel& compiled, const MatchedTable& matched,
               const features::RowSet& rows, const Additions& additions, bool kept,
               Context& context, TakeBlock take);

}  // namespace sprat::infer
