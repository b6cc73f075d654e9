#include "infer/evaluate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "infer/explain/effects.h"
#include "infer/metrics/importance.h"
#include "infer/metrics/permuted_runner.h"
#include "infer/metrics/scores.h"
#include "infer/run/model_runner.h"
#include "options/validate.h"

namespace sprat::infer {
namespace {

constexpr std::size_t most_residuals = 3000;
constexpr std::size_t most_explained_rows = 2000;
constexpr std::size_t curve_points = 200;

/// A uniform sample: the rows with the lowest random keys. Blocks make no difference to it.
class RowSample {
 public:
  struct Entry {
    std::uint64_t key;
    std::uint32_t row;
    double actual;
    double predicted;
  };

  RowSample(std::size_t size, std::uint64_t seed) : size_(size), seed_(~seed) {}

  void offer(std::uint32_t row, double actual, double predicted) {
    const std::uint64_t key = derive_seed(seed_, row);
    if (heap_.size() == size_) {
      if (size_ == 0 || key > heap_.front().key) return;
      std::ranges::pop_heap(heap_, {}, &Entry::key);
      heap_.pop_back();
    }
    heap_.push_back({key, row, actual, predicted});
    std::ranges::push_heap(heap_, {}, &Entry::key);
  }

  /// By rising row.
  std::vector<Entry> take() {
    std::ranges::sort(heap_, {}, &Entry::row);
    return std::move(heap_);
  }

 private:
  std::size_t size_;
  std::uint64_t seed_;
  std::vector<Entry> heap_;
};

/// Confusion and calibration.
class ClassCounts {
 public:
  explicit ClassCounts(const features::Target& target) : target_(target) {}

  void add(std::span<const double> chances, std::size_t actual) {
    const std::size_t decided = target_.decide(chances);
    ++pairs_[{actual, decided}];
    const std::size_t judged = chances.size() == 2 ? target_.positive : decided;
    const double tenth = std::clamp(std::ceil(chances[judged] * 10) - 1, 0.0, 9.0);
    Outcome& sums = tenths_[static_cast<std::size_t>(tenth)];
    ++sums.rows;
    sums.predicted += chances[judged];
    sums.actual += judged == actual ? 1 : 0;
  }

  /// A node of the map, and then its entry in the result.
  double bytes() const { return 96.0 * static_cast<double>(pairs_.size()); }

  void report(Assessment& assessment) const {
    for (const auto& [pair, rows] : pairs_)
      assessment.confusion.push_back({pair.first, pair.second, rows});
    for (const Outcome& sums : tenths_) {
      const auto rows = static_cast<double>(sums.rows);
      if (sums.rows > 0)
        assessment.calibration.push_back({sums.rows, sums.predicted / rows, sums.actual / rows});
    }
  }

 private:
  const features::Target& target_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> pairs_;
  std::array<Outcome, 10> tenths_{};
};

/// How many rows importance can take within a quarter of the memory.
std::size_t affordable_rows(const ModelData& model, Context& context) {
  const auto used = std::ranges::count(model.encoding.columns, true, &features::SourceColumn::used);
  // Its cells, its results with the scores' copy of them, and its places in the lists.
  const std::size_t row_bytes =
      sizeof(double) * (static_cast<std::size_t>(used) + 4 * model.target.width()) + 160 +
      PermutedRunner::row_bytes(model);
  return std::max<std::size_t>(context.memory_budget() / 4 / row_bytes, 2);
}

Importance importance_of(const ModelData& model, const features::Target& target,
                         const MatchedTable& matched, RowSample& sample,
                         const AssessOptions& options, Context& context) {
  std::vector<std::uint32_t> rows;
  std::vector<double> actual;
  for (const RowSample::Entry& entry : sample.take()) {
    rows.push_back(entry.row);
    actual.push_back(entry.actual);
  }
  if (rows.size() < 2) {
    fail(tr("{}: --importance shuffles values among rows, and there is only one.",
            matched.table.name));
  }
  return measure_importance(model, target,
                            {table::gather_rows(matched.table, rows), matched.places}, actual,
                            options, context);
}

std::vector<Effect> effects_of(const CompiledModel& model, const MatchedTable& matched,
                               RowSample& sample, Context& context) {
  std::vector<std::uint32_t> rows;
  for (const RowSample::Entry& entry : sample.take()) rows.push_back(entry.row);
  return measure_effects(model, {table::gather_rows(matched.table, rows), matched.places}, context);
}

/// The scores of the rows' own mean, or of their shares of the labels.
Scores baseline_of(features::Target target, const Objective& objective,
                   const features::Labelled& labelled) {
  target.threshold.reset();
  // A constant ranks nothing, so the coarsest histogram is exact.
  ScoreSum sum(target, objective, 0);
  if (target.task == Task::regression) {
    RunningVariance values;
    labelled.for_each([&](std::size_t, double value) { values.add(value); });
    labelled.for_each([&](std::size_t, double value) { sum.add({&values.mean, 1}, {&value, 1}); });
    Scores scores = sum.scores();
    if (!std::isnan(scores["r2"])) scores["r2"] = 0;  // All that it has is rounding.
    return scores;
  }
  std::vector<double> shares(target.width());
  labelled.for_each([&](std::size_t, double label) { ++shares[static_cast<std::size_t>(label)]; });
  for (double& share : shares) share /= static_cast<double>(labelled.rows.size());
  for (std::size_t at = 0; at < shares.size(); ++at)
    sum.add(shares, std::array{static_cast<double>(at)}, {&shares[at], 1});
  return sum.scores();
}

/// Fills `evaluation` and `precision_recall`. Calls `on_scored` with each block of labelled rows,
/// in order. `target` has the threshold.
Assessment score_table(
    const CompiledModel& model, const features::Target& target, const MatchedTable& matched,
    const Additions& additions, Context& context,
    FunctionRef<void(const features::TargetValues&, std::span<const double>)> on_scored) {
  std::vector<Warning> warnings;
  const features::Labelled labelled =
      features::read_target(target, matched.table, *matched.places[target.column], warnings);
  context.warn(warnings);
  const Objective& objective = model.data().objective();
  const double for_exact_auc =
      80 * static_cast<double>((labelled.rows.size() + 1) * target.width());
  ScoreSum sum(target, objective,
               static_cast<std::size_t>(context.budget().cap(for_exact_auc, table::part::sample)));
  Coverage covered;
  const auto count = static_cast<double>(labelled.rows.size());
  run_model(model, matched, labelled.rows, additions, false, context,
            [&](std::span<const std::uint32_t> rows, Results& results) {
              const features::TargetValues actual = labelled.values_of(rows);
              sum.add(results.values, actual.values);
              on_scored(actual, results.values);
              for (std::size_t at = 0; at < results.lower.size(); ++at) {
                covered.coverage +=
                    results.lower[at] <= actual.values[at] && actual.values[at] <= results.upper[at]
                        ? 1
                        : 0;
                covered.width += results.upper[at] - results.lower[at];
              }
            });
  if (!sum.exact())
    context.note("memory", tr("the AUC is from a histogram: the rows do not all fit"));
  Assessment assessment = {{sum.rows(), sum.scores(), context.warnings(),
                            baseline_of(target, objective, labelled), target.threshold}};
  if (additions.interval)
    assessment.evaluation.interval = {additions.interval->share, covered.coverage / count,
                                      covered.width / count};
  if (target.width() == 2)
    assessment.precision_recall = precision_recall_curve(sum.rankings().all()[0], curve_points);
  return assessment;
}

}  // namespace
Evaluation evaluate(const CompiledModel& model, const table::Data& source, const ReadOptions& read,
                    Context& context) {
  return score_table(model, model.data().target,
                     read_for(model.data(), source, read, true, context), {}, context,
                     [](const auto&, auto) {})
      .evaluation;
}

Scores score_rows(const ModelData& model, const table::Table& table,
                  const features::TargetValues& labelled, std::span<const RowIndex> indices,
                  std::span<double> predictions, Context& context) {
  const features::Encoder encoder(model.encoding, table);
  const CompiledModel compiled(model);
  ModelRunner runner(compiled, {}, context);
  const std::size_t width = model.target.width();
  ScoreSum sum(model.target, model.objective(), context.memory_budget() / 8);
  const std::size_t block = runner.block_rows();
  for (std::size_t first = 0; first < indices.size(); first += block) {
    features::TargetValues actual;
    for (const RowIndex index : indices.subspan(first, std::min(block, indices.size() - first))) {
      actual.rows.push_back(labelled.rows[index]);
      actual.values.push_back(labelled.values[index]);
    }
    const std::vector<double> values = runner.run(table, encoder, actual.rows).values;
    sum.add(values, actual.values);
    for (std::size_t at = 0; at < actual.rows.size() && !predictions.empty(); ++at)
      std::copy_n(&values[at * width], width, &predictions[actual.rows[at] * width]);
  }
  return sum.scores();
}

Assessment assess(const CompiledModel& compiled, const table::Data& source,
                  const AssessOptions& options, Context& context) {
  options::validate(options);
  const ModelData& model = compiled.data();
  const features::Target target = model.target.with_threshold(options.threshold);
  Additions additions;
  if (options.interval) additions.interval = error_bounds(model, *options.interval);
  const MatchedTable matched = read_for(model, source, options.read, true, context);
  const bool regression = model.target.task == Task::regression;
  const std::size_t width = model.target.width();
  const std::size_t sampled =
      options.importance ? std::min(options.sample, affordable_rows(model, context)) : 0;
  RowSample shuffled(sampled, options.seed);
  RowSample plotted(regression ? most_residuals : 0, options.seed);
  // Its cells, and a contribution for each.
  const std::size_t affordable =
      context.memory_budget() / 8 / (2 * sizeof(double) * compiled.inputs().size());
  RowSample explained(
      options.explain ? std::clamp<std::size_t>(affordable, 1, most_explained_rows) : 0,
      options.seed);
  ClassCounts counts(target);

  Assessment assessment = score_table(
      compiled, target, matched, additions, context,
      [&](const features::TargetValues& actual, std::span<const double> results) {
        for (std::size_t at = 0; at < actual.rows.size(); ++at) {
          const auto result = results.subspan(at * width, width);
          for (RowSample* sample : {&shuffled, &plotted, &explained})
            sample->offer(actual.rows[at], actual.values[at], result[0]);
          if (!regression) counts.add(result, static_cast<std::size_t>(actual.values[at]));
        }
        if (4 * counts.bytes() > static_cast<double>(context.memory_budget())) {
          fail(tr("{}: the model mixes up too many pairs of labels to count them in {}.",
                  matched.table.name, byte_size(static_cast<double>(context.memory_budget()))),
               tr("Raise --memory, or leave out --importance and --report."));
        }
      });
  counts.report(assessment);
  for (const RowSample::Entry& entry : plotted.take())
    assessment.residuals.push_back({1, entry.predicted, entry.actual});
  std::ranges::stable_sort(assessment.residuals, {}, &Outcome::predicted);
  if (options.explain) assessment.effects = effects_of(compiled, matched, explained, context);
  if (!options.importance) return assessment;

  if (sampled < assessment.evaluation.rows) {
    context.note("sample", tr("importance is measured on {} of {}, drawn at random ({})",
                              grouped(sampled), count_of(assessment.evaluation.rows, "row"),
                              sampled < options.sample ? tr("--memory allows no more")
                                                       : tr("--sample overrides")));
  }
  assessment.importance = importance_of(model, target, matched, shuffled, options, context);
  return assessment;
}

}  // namespace sprat::infer
