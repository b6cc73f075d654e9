#include "infer/predict.h"

#include <algorithm>

#include "infer/run/model_runner.h"

namespace sprat::infer {
namespace {

void append(std::span<const double> results, Predictions& predictions) {
  const std::size_t classes = predictions.labels.size();
  predictions.rows += results.size() / std::max<std::size_t>(classes, 1);
  if (classes == 0) {
    predictions.values.insert(predictions.values.end(), results.begin(), results.end());
    return;
  }
  for (const double chance : results)
    predictions.probabilities.push_back(static_cast<float>(chance));
  for (; !results.empty(); results = results.subspan(classes)) {
    const auto scores = results.first(classes);
    predictions.classes.push_back(
        static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin()));
  }
}

}  // namespace

MatchedTable read_for(const ModelData& model, const table::Data& source, ReadOptions read,
                      bool needs_target, Context& context, Storage storage) {
  // Each cell is used once, so holding more would buy no speed. Only --memory raises this.
  // A frame is exempt, since copying it to disk would take longer than predicting.
  const std::size_t ceiling = source.is_frame() ? SIZE_MAX : std::size_t{256} << 20;
  const table::Budget budget =
      storage == Storage::in_memory ? table::Budget{} : context.budget(ceiling);
  table::LayoutHints hints = features::layout_hints(model.encoding, model.target);
  hints.every_row = !needs_target;
  if (!read.missing) read.missing = model.encoding.missing;
  read.rules = model.encoding.rules.version;
  const std::unique_ptr<table::Reader> opened = source.open(read, context.pool(), &hints, budget);
  table::Reader& reader = *opened;
  std::vector<Warning> warnings;
  features::ColumnPlaces places =
      features::match_columns(model.encoding, model.target, needs_target, reader, warnings);
  context.warn(warnings);
  table::Table table = reader.read(features::column_requests(
      model.encoding, model.target, needs_target, places, reader.layout()));
  context.warn(table.warnings);
  return {std::move(table), std::move(places)};
}

std::vector<double> predict_values(const ModelData& model, const table::Data& source,
                                   const ReadOptions& read, Context& context) {
  const MatchedTable matched = read_for(model, source, read, false, context);
  std::vector<double> all;
  run_model(model, matched, features::RowSet(matched.table.rows), sizeof(double), context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              all.reserve(matched.table.rows * model.target.width());
              all.insert(all.end(), results.begin(), results.end());
            });
  return all;
}

Predictions predict(const ModelData& model, const table::Data& source, const ReadOptions& read,
                    Context& context) {
  const MatchedTable matched = read_for(model, source, read, false, context);
  Predictions predictions = {.labels = model.target.labels};
  run_model(model, matched, features::RowSet(matched.table.rows), 12, context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              append(results, predictions);
            });
  predictions.warnings = context.warnings();
  return predictions;
}

Predictions predict_in_blocks(const ModelData& model, const table::Data& source,
                              const ReadOptions& read, Context& context,
                              const std::function<void(const Predictions&)>& take) {
  const MatchedTable matched = read_for(model, source, read, false, context);
  run_model(model, matched, features::RowSet(matched.table.rows), 0, context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              Predictions block = {.labels = model.target.labels};
              append(results, block);
              take(block);
            });
  return {
      .rows = matched.table.rows, .labels = model.target.labels, .warnings = context.warnings()};
}

}  // namespace sprat::infer
