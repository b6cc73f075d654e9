#include "train/predict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "features/match.h"
#include "train/device_choice.h"
#include "train/meaning.h"
#include "train/metrics.h"

namespace sprat {
namespace {

constexpr std::size_t task_rows = 2048;

/// For each of `rows`, its value or its probabilities, none of which is 0. Rows are encoded a block
/// at a time.
std::vector<double> run_model(const ModelData& model, const MatchedTable& matched,
                              std::span<const std::uint32_t> rows, Context& context) {
  const Network& network = model.bags[0].network;
  std::size_t members = 0;
  double bytes = 0;
  for (const Bag& bag : model.bags) {
    members += bag.members.size();
    bytes += context.backend().bytes_needed(bag.network, bag.members.size()) / 4;
  }
  const std::size_t width = model.target.width();
  context.require_memory(
      bytes + 12.0 * static_cast<double>(rows.size() * width),
      fmt::format("{}: predicting {}", matched.table.name, count_of(rows.size(), "row")),
      matched.table.in_memory ? "Give fewer rows at a time." : "Split the file.");
  const Encoder encoder(model.encoding, matched.table, matched.places);
  context.warn(encoder.surprises());
  choose_device(network, members, rows.size(), context);
  std::vector<std::unique_ptr<Predictor>> predictors;
  predictors.reserve(model.bags.size());
  for (const Bag& bag : model.bags)
    predictors.push_back(context.backend().predictor(bag.network, bag.members));

  const std::size_t block =
      std::clamp<std::size_t>(2'000'000 / (network.inputs() + members * width), 48, 30720);
  Dataset data(std::min(block, rows.size()), network.inputs());
  std::vector<RowIndex> indices(data.rows());
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<double> result(rows.size() * width);
  for (std::size_t first = 0; first < rows.size(); first += block) {
    context.poll();
    const std::size_t count = std::min(block, rows.size() - first);
    encoder.encode(rows.subspan(first, count), data.row(0), data.stride(), context.pool());
    for (std::size_t index = 0; index < model.bags.size(); ++index) {
      const Bag& bag = model.bags[index];
      const double share = bag.weight / static_cast<double>(bag.members.size());
      const std::vector<Outputs> outputs = predictors[index]->predict(
          data, std::vector<Rows>(bag.members.size(), Rows(indices).first(count)));
      context.pool().for_each(divide_up(count, task_rows), [&](std::size_t task) {
        for (std::size_t i = task * task_rows; i < std::min(count, (task + 1) * task_rows); ++i) {
          for (const Outputs& member : outputs) {
            const auto own = std::span(member).subspan(i * network.outputs(), network.outputs());
            if (!std::ranges::all_of(own, [](float output) { return std::isfinite(output); })) {
              fail(fmt::format("{}: the network overflows on this row.",
                               matched.table.place(rows[first + i])),
                   "Its numbers are far larger than those in training.");
            }
            add_meaning(model.target, network.loss, bag.sharpness, own, share,
                        &result[(first + i) * width]);
          }
        }
      });
    }
  }
  if (const std::vector<double>& bounds = model.target.bounds; !bounds.empty()) {
    for (double& value : result) value = std::clamp(value, bounds[0], bounds[1]);
  }
  return result;
}

}  // namespace

MatchedTable read_for(const ModelData& model, const Data& source, const Options& options,
                      bool needs_target, Context& context) {
  const LayoutHints hints = layout_hints(model.encoding, model.target);
  ReadOptions read = options.read;
  if (!read.missing) read.missing = model.encoding.missing;
  const std::unique_ptr<Reader> opened = source.open(read, context.pool(), &hints);
  Reader& reader = *opened;
  std::vector<Warning> warnings;
  ColumnPlaces places = match_columns(model.encoding, model.target, needs_target, reader, warnings);
  context.warn(warnings);
  Table table = reader.read(
      column_requests(model.encoding, model.target, needs_target, places, reader.layout()));
  context.warn(table.warnings);
  return {std::move(table), std::move(places)};
}

std::vector<double> predict_values(const ModelData& model, const Data& source,
                                   const Options& options, Context& context) {
  const MatchedTable matched = read_for(model, source, options, false, context);
  std::vector<std::uint32_t> rows(matched.table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return run_model(model, matched, rows, context);
}

Predictions predict(const ModelData& model, const Data& source, const Options& options,
                    Context& context) {
  std::vector<double> results = predict_values(model, source, options, context);
  Predictions predictions = {.rows = results.size() / model.target.width(),
                             .labels = model.target.labels,
                             .warnings = context.warnings()};
  if (model.target.task == Task::regression) {
    predictions.values = std::move(results);
    return predictions;
  }
  const std::size_t classes = predictions.labels.size();
  predictions.probabilities.assign(results.begin(), results.end());
  for (std::size_t row = 0; row < predictions.rows; ++row) {
    const auto scores = std::span(results).subspan(row * classes, classes);
    predictions.classes.push_back(
        static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin()));
  }
  return predictions;
}

Evaluation evaluate(const ModelData& model, const Data& source, const Options& options,
                    Context& context) {
  const MatchedTable matched = read_for(model, source, options, true, context);
  std::vector<Warning> warnings;
  const TargetValues actual =
      read_target(model.target, matched.table, *matched.places[model.target.column], warnings);
  context.warn(warnings);
  const std::vector<double> results = run_model(model, matched, actual.rows, context);
  return {actual.rows.size(),
          model.target.task == Task::regression ? regression_scores(results, actual.values)
                                                : classification_scores(results, actual.values),
          context.warnings()};
}

}  // namespace sprat
