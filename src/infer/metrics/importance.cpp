#include "infer/metrics/importance.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "infer/metrics/permuted_runner.h"
#include "infer/metrics/scores.h"

namespace sprat::infer {
Importance measure_importance(const ModelData& model, const features::Target& target,
                              const MatchedTable& sample, std::span<const double> actual,
                              const AssessOptions& options, Context& context) {
  std::vector<std::uint32_t> rows(actual.size());
  std::iota(rows.begin(), rows.end(), 0);
  PermutedRunner runner(model, sample, context);
  const auto score = [&](std::size_t column, std::span<const RowIndex> order) {
    ScoreSum sum(target, model.objective());
    sum.add(runner.run(column, order), actual);
    return sum.scores();
  };
  const Scores intact = score(0, rows);

  Importance importance = {std::string(model.objective().traits().main_score), rows.size(),
                           options.repeats};
  for (std::size_t index = 0; index < model.encoding.columns.size(); ++index) {
    if (!model.encoding.columns[index].used) continue;
    std::vector<Scores> harms;
    for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
      // Each column meets the same shuffles, which takes some of the chance out of their order.
      std::vector<std::uint32_t> order = rows;
      Random(derive_seed(options.seed, repeat)).shuffle(std::span(order));
      for (auto& [name, value] : harms.emplace_back(score(index, order)))
        value = higher_is_better(name) ? intact.at(name) - value : value - intact.at(name);
    }
    importance.columns.push_back({model.encoding.columns[index].name, estimate_scores(harms)});
  }
  std::ranges::stable_sort(importance.columns, std::greater(), [&](const auto& column) {
    return column.scores.at(importance.metric).mean;
  });
  return importance;
}

}  // namespace sprat::infer
