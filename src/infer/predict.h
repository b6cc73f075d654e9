// A trained model on a table.
#pragma once

#include <functional>
#include <vector>

#include "features/encode.h"
#include "infer/carried.h"
#include "infer/compiled.h"
#include "runtime/context.h"
#include "sprat/model.h"
#include "table/frame.h"
#include "table/reader.h"

namespace sprat::infer {

struct MatchedTable {
  table::Table table;
  features::ColumnPlaces places;
};

enum class Storage { in_memory, on_disk_if_large };

/// Finds the model's columns, and reads them as training did. So it does a column of `weights`,
/// which is among the model's, if the table has it.
MatchedTable read_for(const ModelData& model, const table::Data& source, ReadOptions read,
                      bool needs_target, Context& context,
                      Storage storage = Storage::on_disk_if_large,
                      std::optional<std::size_t> weights = {}, CarriedRows* carried = nullptr);

/// As `Predictions`, in double precision and with nothing decided.
struct Results {
  std::vector<double> values;  ///< For each row, its value or each label's probability, never 0.
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> base;
  std::vector<double> contributions;
};

Results predict_values(const CompiledModel& model, const table::Data& source,
                       const PredictOptions& options, Context& context,
                       CarriedRows* carried = nullptr);

/// `Results::values` for some of a table's rows, which rise. It says nothing.
std::vector<double> predict_rows(const ModelData& model, const table::Table& table,
                                 const features::Encoder& encoder,
                                 std::span<const std::uint32_t> rows, Context& context);
/// `target` has the threshold. A row whose values are NaN has no prediction.
Predictions as_predictions(Results results, const features::Target& target);

Predictions predict(const CompiledModel& model, const table::Data& source,
                    const PredictOptions& options, Context& context);
/// As `Model::predict_in_blocks`.
Predictions predict_in_blocks(const CompiledModel& model, const table::Data& source,
                              const PredictOptions& options, Context& context,
                              const std::function<void(const Predictions&)>& take);

/// A frame that borrows the rows, and has the model's columns.
table::Frame frame_of(const InputRows& rows, const ModelData& model);
}  // namespace sprat::infer
