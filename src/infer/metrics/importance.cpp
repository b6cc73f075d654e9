#include "infer/metrics/importance.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "infer/metrics/scores.h"
#include "infer/run/model_runner.h"

namespace sprat::infer {
namespace {

template <typename T>
Buffer<T> reordered(const Buffer<T>& cells, std::span<const std::uint32_t> order) {
  Buffer<T> result(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) result[row] = cells[order[row]];
  return result;
}

void swap_cells(table::Column& a, table::Column& b) {
  std::swap(a.narrow, b.narrow);
  std::swap(a.wide, b.wide);
  std::swap(a.codes, b.codes);
}

bool higher_is_better(const std::string& score) {
  return score == "accuracy" || score == "auc" || score == "r2";
}

}  // namespace

Importance measure_importance(const ModelData& model, MatchedTable sample,
                              std::span<const double> actual, const AssessOptions& options,
                              Context& context) {
  std::vector<std::uint32_t> rows(actual.size());
  std::iota(rows.begin(), rows.end(), 0);
  ModelRunner runner(model, context);
  // A shuffle leaves the levels as they are, so one encoder serves for all.
  const features::Encoder encoder(model.encoding, sample.table, sample.places);
  const auto score = [&] {
    ScoreSum sum(model.target, model.objective());
    sum.add(runner.run(sample.table, encoder, rows), actual);
    return sum.scores();
  };
  const Scores intact = score();

  Importance importance = {std::string(model.objective().traits().main_score), rows.size(),
                           options.repeats};
  for (std::size_t index = 0; index < model.encoding.columns.size(); ++index) {
    if (!model.encoding.columns[index].used) continue;
    // The cells are shuffled rather than the inputs, so that all parts of a date move together.
    table::Column& column = sample.table.columns[*sample.places[index]];
    std::vector<Scores> harms;
    for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
      // Each column meets the same shuffles, which takes some of the chance out of their order.
      std::vector<std::uint32_t> order = rows;
      Random(derive_seed(options.seed, repeat)).shuffle(std::span(order));
      table::Column other = {.narrow = reordered(column.narrow, order),
                             .wide = reordered(column.wide, order),
                             .codes = reordered(column.codes, order)};
      swap_cells(column, other);
      for (auto& [name, value] : harms.emplace_back(score()))
        value = higher_is_better(name) ? intact.at(name) - value : value - intact.at(name);
      swap_cells(column, other);
    }
    importance.columns.push_back({model.encoding.columns[index].name, estimate_scores(harms)});
  }
  std::ranges::stable_sort(importance.columns, std::greater(), [&](const auto& column) {
    return column.scores.at(importance.metric).mean;
  });
  return importance;
}

}  // namespace sprat::infer
