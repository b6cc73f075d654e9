// A trained model on a table.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "features/encode.h"
#include "infer/model_runner.h"
#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/model.h"
#include "table/reader.h"

namespace sprat::infer {

struct MatchedTable {
  table::Table table;
  features::ColumnPlaces places;
};

/// Finds the model's columns, and reads them as training did, into memory.
MatchedTable read_for(const ModelData& model, const table::Data& source, const Options& options,
                      bool needs_target, Context& context);
/// The same, but a large table's cells stay on disk.
MatchedTable read_within_memory(const ModelData& model, const table::Data& source,
                                const Options& options, bool needs_target, Context& context);

/// For each row, its value or the probability of each label, which is never 0.
std::vector<double> predict_values(const ModelData& model, const table::Data& source,
                                   const Options& options, Context& context);

Predictions predict(const ModelData& model, const table::Data& source, const Options& options,
                    Context& context);
/// As `Model::predict_in_blocks`.
Predictions predict_in_blocks(const ModelData& model, const table::Data& source,
                              const Options& options, Context& context,
                              const std::function<void(const Predictions&)>& take);

/// Called with each block of labelled rows, in order.
using OnScored =
    std::function<void(const features::TargetValues& actual, std::span<const double> results)>;

/// `matched` has the target.
Evaluation evaluate(const ModelData& model, const MatchedTable& matched, Context& context,
                    const OnScored& on_scored = {});
Evaluation evaluate(const ModelData& model, const table::Data& source, const Options& options,
                    Context& context);

}  // namespace sprat::infer
