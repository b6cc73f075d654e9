#include "infer/predict.h"

#include <algorithm>
#include <cmath>

#include "infer/run/model_runner.h"
#include "options/validate.h"

namespace sprat::infer {
namespace {

constexpr auto result_fields = {&Results::values, &Results::lower, &Results::upper, &Results::base,
                                &Results::contributions};

/// Fails before any reading if the model cannot give what is asked.
Additions additions_for(const ModelData& model, const PredictOptions& options) {
  options::validate(options);
  if (options.threshold) static_cast<void>(model.target.with_threshold(options.threshold));
  Additions additions = {.explain = options.explain};
  if (options.interval) additions.interval = error_bounds(model, *options.interval);
  return additions;
}

Predictions finished(Results results, const CompiledModel& model, const features::Target& target,
                     bool explained) {
  Predictions predictions = as_predictions(std::move(results), target);
  if (explained) predictions.explained = model.inputs();
  return predictions;
}

}  // namespace
MatchedTable read_for(const ModelData& model, const table::Data& source, ReadOptions read,
                      bool needs_target, Context& context, Storage storage,
                      std::optional<std::size_t> weights, CarriedRows* carried) {
  // Each cell is used once, so holding more would buy no speed. Only --memory raises this.
  // A frame is exempt, since copying it to disk would take longer than predicting.
  const std::size_t ceiling = source.is_frame() ? SIZE_MAX : std::size_t{256} << 20;
  const table::Budget budget =
      storage == Storage::in_memory ? table::Budget{} : context.budget(ceiling);
  table::LayoutHints hints = features::layout_hints(model.encoding, model.target);
  hints.every_row = !needs_target;
  if (!read.missing) read.missing = model.encoding.missing;
  read.rules = model.encoding.rules.version;
  const std::shared_ptr<table::Reader> opened = source.open(read, context.pool(), &hints, budget);
  table::Reader& reader = *opened;
  if (carried != nullptr) carried->find_in(opened);
  std::vector<Warning> warnings;
  features::ColumnPlaces places =
      features::match_columns(model.encoding, model.target, needs_target, reader, warnings);
  context.warn(warnings);
  std::vector<table::ColumnRequest> requests = features::column_requests(
      model.encoding, model.target, needs_target, places, reader.layout());
  if (weights && places[*weights] && !model.encoding.columns[*weights].used)
    requests[*places[*weights]] = {.kind = ColumnKind::number, .wide = true};
  table::Table table = reader.read(requests);
  context.warn(table.warnings);
  return {std::move(table), std::move(places)};
}

Results predict_values(const CompiledModel& model, const table::Data& source,
                       const PredictOptions& options, Context& context, CarriedRows* carried) {
  const Additions additions = additions_for(model.data(), options);
  const MatchedTable matched = read_for(model.data(), source, options.read, false, context,
                                        Storage::on_disk_if_large, {}, carried);
  const std::size_t rows = matched.table.rows;
  Results all;
  run_model(
      model, matched, features::RowSet(rows), additions, true, context,
      [&](std::span<const std::uint32_t> some, Results& block) {
        for (const auto field : result_fields) {
          (all.*field).reserve((block.*field).size() / some.size() * rows);
          (all.*field).insert((all.*field).end(), (block.*field).begin(), (block.*field).end());
        }
      });
  return all;
}

std::vector<double> predict_rows(const ModelData& model, const table::Table& table,
                                 const features::Encoder& encoder,
                                 std::span<const std::uint32_t> rows, Context& context) {
  const CompiledModel compiled(model);
  return ModelRunner(compiled, {}, context).run(table, encoder, rows).values;
}

Predictions as_predictions(Results results, const features::Target& target) {
  const std::size_t width = target.width();
  Predictions predictions = {.rows = results.values.size() / width,
                             .labels = target.labels,
                             .lower = std::move(results.lower),
                             .upper = std::move(results.upper),
                             .base = std::move(results.base),
                             .contributions = std::move(results.contributions)};
  if (target.labels.empty()) {
    predictions.values = std::move(results.values);
    return predictions;
  }
  predictions.probabilities.reserve(results.values.size());
  for (const double chance : results.values)
    predictions.probabilities.push_back(static_cast<float>(chance));
  for (std::span<const double> left = results.values; !left.empty(); left = left.subspan(width))
    predictions.classes.push_back(std::isnan(left[0]) ? Predictions::no_class
                                                      : target.decide(left.first(width)));
  return predictions;
}

Predictions predict(const CompiledModel& model, const table::Data& source,
                    const PredictOptions& options, Context& context) {
  CarriedRows carried(options.with);
  Results results = predict_values(model, source, options, context, &carried);
  Predictions predictions =
      finished(std::move(results), model, model.data().target.with_threshold(options.threshold),
               options.explain);
  carried.add_to(predictions);
  predictions.warnings = context.warnings();
  return predictions;
}

Predictions predict_in_blocks(const CompiledModel& model, const table::Data& source,
                              const PredictOptions& options, Context& context,
                              const std::function<void(const Predictions&)>& take) {
  const Additions additions = additions_for(model.data(), options);
  const features::Target target = model.data().target.with_threshold(options.threshold);
  CarriedRows carried(options.with);
  const MatchedTable matched = read_for(model.data(), source, options.read, false, context,
                                        Storage::on_disk_if_large, {}, &carried);
  run_model(model, matched, features::RowSet(matched.table.rows), additions, false, context,
            [&](std::span<const std::uint32_t>, Results& block) {
              carried.hand_over(finished(std::move(block), model, target, options.explain), take);
            });
  Predictions summary = finished({}, model, target, options.explain);
  carried.add_to(summary);
  summary.rows = matched.table.rows;
  summary.warnings = context.warnings();
  return summary;
}
}  // namespace sprat::infer
