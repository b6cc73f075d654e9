// Rows are sorted by a column, with ties in random order. If neighbours then nearly always agree
// on the target, the column predicts it, in whatever way: a copy, a recoding, a threshold, or by
// being missing.
#include "features/fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "base/random.h"
#include "base/text.h"

namespace sprat::features {
namespace {

constexpr std::size_t sample_size = 2000;

/// All the rows, or a random part of them that is plenty to draw the sample from.
TargetValues thin_out(Task task, const Labelled& labelled) {
  constexpr double plenty = 50000;
  std::map<double, double> counts;
  if (task == Task::classification)
    labelled.for_each([&](std::size_t, double label) { ++counts[label]; });
  const double usual = plenty / static_cast<double>(labelled.rows.size());
  const double per_class =
      std::min<double>(double{sample_size} / 4, plenty / static_cast<double>(counts.size() + 1));
  Random random(0);
  TargetValues kept;
  labelled.for_each([&](std::uint32_t row, double value) {
    const double draw = random.uniform();
    if (draw >= usual && (task == Task::regression || draw * counts[value] >= per_class)) return;
    kept.rows.push_back(row);
    kept.values.push_back(value);
  });
  return kept;
}

/// Indices into the labelled rows, shuffled. A rare class is given a fair part of the sample.
std::vector<std::size_t> sample_rows(Task task, const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  Random random(0);
  random.shuffle(std::span(order));
  std::map<double, std::size_t> taken;
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < order.size() && sample.size() < sample_size; ++i) {
    if (task == Task::regression || taken[values[order[i]]]++ < sample_size * 3 / 4)
      sample.push_back(order[i]);
  }
  random.shuffle(std::span(sample));
  return sample;
}

/// Replaces values by how many are smaller, so that outliers carry no extra weight.
void rank(std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values)
    value = static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

double disagreement(Task task, const std::vector<double>& values) {
  double sum = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double gap = values[i] - values[i - 1];
    sum += task == Task::regression ? gap * gap : std::min(std::abs(gap), 1.0);
  }
  return sum;
}

double sort_key(const table::Column& column, table::Cells& cells, std::size_t row) {
  if (column.is_coded()) return cells.code(row);
  return cells.is_missing(row) ? std::numeric_limits<double>::infinity() : cells.number(row);
}

}  // namespace

std::vector<Warning> find_leaks(const Encoding& encoding, const table::Table& table, Task task,
                                const Labelled& labelled) {
  const TargetValues target = thin_out(task, labelled);
  const std::vector<std::size_t> sample = sample_rows(task, target.values);
  std::vector<double> values(sample.size());
  for (std::size_t i = 0; i < sample.size(); ++i) values[i] = target.values[sample[i]];
  if (task == Task::regression) rank(values);
  std::vector<double> arranged = values;
  std::ranges::sort(arranged);
  const double best = disagreement(task, arranged);
  const double margin = disagreement(task, values) - best;
  if (sample.size() < 20 || margin < 10) return {};  // Chance could do it.

  std::vector<std::size_t> by_row(sample.size());
  std::iota(by_row.begin(), by_row.end(), 0);
  std::ranges::sort(by_row, {}, [&](std::size_t i) { return sample[i]; });

  std::vector<Warning> warnings;
  std::vector<std::pair<double, std::size_t>> order(sample.size());
  for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
    const SourceColumn& source = encoding.columns[index];
    if (!source.used || source.kind == ColumnKind::text || index == encoding.exposure) continue;
    const table::Column& column = table.columns[index];
    table::Cells cells(column, 1024);
    for (const std::size_t i : by_row)
      order[i] = {sort_key(column, cells, target.rows[sample[i]]), i};
    std::ranges::sort(order);
    for (std::size_t i = 0; i < sample.size(); ++i) arranged[i] = values[order[i].second];
    if (disagreement(task, arranged) - best > (task == Task::regression ? 0.002 : 0.02) * margin)
      continue;
    warnings.push_back(
        {"target_leak",
         tr("{}: column {} on its own gives the target away. If it will not be known "
            "at the time of prediction, leave it out with --ignore.",
            table.name, quote(column.name))});
  }
  return warnings;
}

}  // namespace sprat::features
