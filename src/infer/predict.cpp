#include "infer/predict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "features/match.h"
#include "infer/scores.h"
#include "runtime/devices.h"

namespace sprat::infer {
namespace {

void choose_device(const Network& network, std::size_t members, std::size_t rows,
                   Context& context) {
  context.settle_device([&]() -> std::string {
    const double products = network.products_per_row() * static_cast<double>(members * rows);
    if (!outlasts_gpu_start(products, context)) return {};
    const std::vector<Parameters> stand_ins(members, textbook_parameters(network, 0));
    Dataset block(std::min<std::size_t>(rows, 2048),
                  network.objective->row_shape(network.inputs()));
    std::fill_n(block.row(0), block.rows() * block.stride(), 0.0F);
    std::vector<RowIndex> all(block.rows());
    std::iota(all.begin(), all.end(), 0);
    return use_gpu_if_faster(context, "a block of rows", [&](Backend& backend) {
      const auto predictor = backend.predictor(network, stand_ins);
      return time_units(context, [&](std::size_t blocks) {
        for (; blocks > 0; --blocks) predictor->predict(block, std::vector<Rows>(members, all));
      });
    });
  });
  context.backend().keep(nullptr);
  if (context.backend().device() != "cpu") context.note_device(1, "");
}

/// Each cell is used once, so holding more would buy no speed. Only --memory raises this.
constexpr std::size_t reading_ceiling = std::size_t{256} << 20;

using TakeBlock = FunctionRef<void(std::span<const std::uint32_t>, std::span<const double>)>;

/// Hands `take` each block of `rows` with its results. It will keep `kept_bytes` of each result.
void run_model(const ModelData& model, const MatchedTable& matched, const features::RowSet& rows,
               double kept_bytes, Context& context, TakeBlock take) {
  const table::Table& table = matched.table;
  std::size_t members = 0;
  double bytes = 0;
  for (const Bag& bag : model.bags) {
    members += bag.members.size();
    bytes += context.backend().bytes_needed(bag.network, bag.members.size()) / 4;
  }
  context.hold_memory(table.in_memory ? 0 : table::bytes_held(table));
  context.require_memory(
      bytes + kept_bytes * static_cast<double>(rows.size() * model.target.width()),
      fmt::format("{}: predicting {}", table.name, count_of(rows.size(), "row")),
      kept_bytes == 0   ? "Allow more --memory."
      : table.in_memory ? "Give fewer rows at a time."
                        : "`sprat predict -o FILE` writes them as they come, and holds none.");
  const features::Encoder encoder(model.encoding, table, matched.places);
  context.warn(encoder.surprises());
  choose_device(model.bags[0].network, members, rows.size(), context);
  ModelRunner runner(model, context);
  rows.for_each_block(runner.block_rows(), [&](std::span<const std::uint32_t> some) {
    take(some, runner.run(table, encoder, some));
  });
}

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

MatchedTable read_matched(const ModelData& model, const table::Data& source, const Options& options,
                          bool needs_target, const table::Budget& budget, Context& context) {
  const table::LayoutHints hints = features::layout_hints(model.encoding, model.target);
  ReadOptions read = options.read;
  if (!read.missing) read.missing = model.encoding.missing;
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

}  // namespace

MatchedTable read_for(const ModelData& model, const table::Data& source, const Options& options,
                      bool needs_target, Context& context) {
  return read_matched(model, source, options, needs_target, {}, context);
}

MatchedTable read_within_memory(const ModelData& model, const table::Data& source,
                                const Options& options, bool needs_target, Context& context) {
  return read_matched(model, source, options, needs_target, context.budget(reading_ceiling),
                      context);
}

std::vector<double> predict_values(const ModelData& model, const table::Data& source,
                                   const Options& options, Context& context) {
  const MatchedTable matched = read_within_memory(model, source, options, false, context);
  std::vector<double> all;
  run_model(model, matched, features::RowSet(matched.table.rows), sizeof(double), context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              all.reserve(matched.table.rows * model.target.width());
              all.insert(all.end(), results.begin(), results.end());
            });
  return all;
}

Predictions predict(const ModelData& model, const table::Data& source, const Options& options,
                    Context& context) {
  const MatchedTable matched = read_within_memory(model, source, options, false, context);
  Predictions predictions = {.labels = model.target.labels};
  run_model(model, matched, features::RowSet(matched.table.rows), 12, context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              append(results, predictions);
            });
  predictions.warnings = context.warnings();
  return predictions;
}

Predictions predict_in_blocks(const ModelData& model, const table::Data& source,
                              const Options& options, Context& context,
                              const std::function<void(const Predictions&)>& take) {
  const MatchedTable matched = read_within_memory(model, source, options, false, context);
  run_model(model, matched, features::RowSet(matched.table.rows), 0, context,
            [&](std::span<const std::uint32_t>, std::span<const double> results) {
              Predictions block = {.labels = model.target.labels};
              append(results, block);
              take(block);
            });
  return {
      .rows = matched.table.rows, .labels = model.target.labels, .warnings = context.warnings()};
}

Evaluation evaluate(const ModelData& model, const MatchedTable& matched, Context& context,
                    const OnScored& on_scored) {
  std::vector<Warning> warnings;
  const features::Labelled labelled = features::read_target(
      model.target, matched.table, *matched.places[model.target.column], warnings);
  context.warn(warnings);
  const std::size_t width = model.target.width();
  const double for_exact_auc = 64 * static_cast<double>((labelled.rows.size() + 1) * width);
  ScoreSum sum(width,
               static_cast<std::size_t>(context.budget().room(for_exact_auc, table::part::sample)));
  run_model(model, matched, labelled.rows, 0, context,
            [&](std::span<const std::uint32_t> rows, std::span<const double> results) {
              const features::TargetValues actual = labelled.values_of(rows);
              sum.add(results, actual.values);
              if (on_scored) on_scored(actual, results);
            });
  if (!sum.exact()) context.note("memory", "the AUC is from a histogram: the rows do not all fit");
  return {sum.rows(), sum.scores(), context.warnings()};
}

Evaluation evaluate(const ModelData& model, const table::Data& source, const Options& options,
                    Context& context) {
  return evaluate(model, read_within_memory(model, source, options, true, context), context);
}

}  // namespace sprat::infer
