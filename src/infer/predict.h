// A trained model on a table.
#pragma once

#include <functional>
#include <vector>

#include "features/encode.h"
#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/model.h"
#include "table/reader.h"

namespace sprat::infer {

struct MatchedTable {
  table::Table table;
  features::ColumnPlaces places;
};

enum class Storage { in_memory, on_disk_if_large };

/// Finds the model's columns, and reads them as training did.
MatchedTable read_for(const ModelData& model, const table::Data& source, ReadOptions read,
                      bool needs_target, Context& context,
                      Storage storage = Storage::on_disk_if_large);

/// For each row, its value or the probability of each label, which is never 0.
std::vector<double> predict_values(const ModelData& model, const table::Data& source,
                                   const ReadOptions& read, Context& context);

Predictions predict(const ModelData& model, const table::Data& source, const ReadOptions& read,
                    Context& context);
/// As `Model::predict_in_blocks`.
Predictions predict_in_blocks(const ModelData& model, const table::Data& source,
                              const ReadOptions& read, Context& context,
                              const std::function<void(const Predictions&)>& take);

}  // namespace sprat::infer
