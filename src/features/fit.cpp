#include "features/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "table/table.h"

namespace sprat::features {
namespace {

/// Quantiles from this many values are as good as exact ones.
constexpr std::size_t quantile_sample = 100000;
/// From fewer rows than this, what a missing value means would be learned from chance.
constexpr std::size_t least_missing_to_learn = 10;
/// Fewer are summed sooner than a thread starts.
constexpr std::size_t least_cells_to_share = 100000;

/// How often each level occurs. Counts `source.missing`.
std::vector<std::size_t> count_levels(const table::Column& column, const RowSet& rows,
                                      SourceColumn& source) {
  std::vector<std::size_t> counts(column.levels.size());
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (cells.code(row) == table::missing_code) {
      ++source.missing;
    } else {
      ++counts[cells.code(row)];
    }
  }
  return counts;
}

CategoryInput fit_category(const table::Column& column, const RowSet& rows, SourceColumn& source) {
  const std::vector<std::size_t> counts = count_levels(column, rows, source);
  std::vector<std::size_t> order(column.listed_levels().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](std::size_t a, std::size_t b) { return counts[a] > counts[b]; });
  CategoryInput input;
  for (const std::size_t level : order) {
    if (counts[level] == 0) break;
    source.levels.push_back(column.levels[level]);
    // Levels seen once share a row, which thereby learns what to expect of an unseen one.
    if (counts[level] > 1 && input.common < table::most_common_levels) ++input.common;
  }
  return input;
}

/// A random sample of the values that are present. Counts `source.missing`.
std::vector<double> sample_values(const table::Column& column, const RowSet& rows,
                                  SourceColumn& source) {
  Random random(0);
  std::vector<double> sample;
  std::size_t present = 0;
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    const double value = cells.number(row);
    if (std::isnan(value)) {
      ++source.missing;
    } else if (++present <= quantile_sample) {
      sample.push_back(value);
    } else if (const std::size_t slot = random.below(present); slot < quantile_sample) {
      sample[slot] = value;
    }
  }
  if (sample.empty()) sample.push_back(0);
  return sample;
}

std::vector<CurveInput> fit_curves(const table::Column& column, const RowSet& rows,
                                   std::size_t bins, SourceColumn& source) {
  const std::vector<double> sample = sample_values(column, rows, source);
  std::vector<CurveInput> inputs = {{DatePart::whole, fit_curve(sample, bins)}};
  if (column.kind != ColumnKind::date) return inputs;

  // A part tells something new only if its cycle comes round again within the data.
  constexpr double day = 86400;
  const double span = std::ranges::max(sample) - std::ranges::min(sample);
  for (const auto& [part, cycle] :
       {std::pair{DatePart::day_of_year, 365 * day}, std::pair{DatePart::day_of_month, 31 * day},
        std::pair{DatePart::weekday, 7 * day}, std::pair{DatePart::time_of_day, day}}) {
    if (span <= cycle) continue;
    std::vector<double> values = sample;
    for (double& value : values) value = part_of(value, part);
    if (std::ranges::min(values) == std::ranges::max(values)) continue;
    // Enough knots for each month, day or hour, however small the table.
    inputs.push_back({part, fit_curve(std::move(values), std::max<std::size_t>(bins, 32))});
  }
  return inputs;
}

RawInput fit_raw(const table::Table& table, const table::Column& column, const RowSet& rows,
                 SourceColumn& source, std::vector<Warning>& warnings) {
  double sum = 0;
  std::size_t missing = 0;
  std::size_t first_missing = 0;
  std::size_t rounded = 0;
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    const double value = cells.number(row);
    if (!std::isnan(value)) {
      sum += value;
      rounded +=
          source.wide && std::abs(value) < 1e38 && static_cast<float>(value) != value ? 1 : 0;
    } else if (missing++ == 0) {
      first_missing = row;
    }
  }
  const RawInput input = {
      missing == rows.size() ? 0 : sum / static_cast<double>(rows.size() - missing)};
  source.missing = missing;
  if (missing > 0) {
    warnings.push_back(
        {"missing_values_filled", fmt::format("{}: column {} has {}, the first here. --plain uses "
                                              "the column's mean, {:.6g}, for them.",
                                              table.place(first_missing), quote(column.name),
                                              count_of(missing, "missing value"), input.fill)});
  }
  if (rounded > 0) {
    warnings.push_back(
        {"precision_lost",
         fmt::format("{}: column {} needs more digits than float32 has, so --plain, which does not "
                     "scale it, merges close values. Leave out --plain to keep them apart.",
                     table.name, quote(column.name))});
  }
  return input;
}

/// One for each level.
std::vector<Input> fit_indicators(const table::Table& table, std::size_t index, const RowSet& rows,
                                  SourceColumn& source) {
  const table::Column& column = table.columns[index];
  if (column.unlisted) {
    fail(
        fmt::format("{}: column {} has {}, too many for --plain to give each an input.", table.name,
                    quote(column.name), count_of(column.level_count(), "category", "categories")),
        "Leave it out with --ignore, leave out --plain, or allow more --memory.");
  }
  fit_category(column, rows, source);
  std::ranges::sort(source.levels);
  std::vector<Input> inputs;
  inputs.reserve(source.levels.size());
  for (std::size_t level = 0; level < source.levels.size(); ++level)
    inputs.push_back({index, IndicatorInput{level}});
  return inputs;
}

/// Adds what `fit(index)` gives for each used column, in the columns' order.
void add_inputs(Encoding& encoding, ThreadPool& pool,
                FunctionRef<std::vector<Input>(std::size_t)> fit) {
  std::vector<std::vector<Input>> inputs(encoding.columns.size());
  pool.for_each(inputs.size(), [&](std::size_t index) {
    if (encoding.columns[index].used) inputs[index] = fit(index);
  });
  for (const std::vector<Input>& group : inputs)
    encoding.inputs.insert(encoding.inputs.end(), group.begin(), group.end());
}

}  // namespace

void fit_plain_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                      ThreadPool& pool, std::vector<Warning>& warnings) {
  std::vector<std::vector<Warning>> found(encoding.columns.size());
  ThreadPool alone(1);
  const bool large = rows.size() * encoding.columns.size() >= least_cells_to_share;
  add_inputs(encoding, large ? pool : alone, [&](std::size_t index) -> std::vector<Input> {
    SourceColumn& source = encoding.columns[index];
    if (source.kind != ColumnKind::number) return fit_indicators(table, index, rows, source);
    return {{index, fit_raw(table, table.columns[index], rows, source, found[index])}};
  });
  for (const std::vector<Warning>& group : found)
    warnings.insert(warnings.end(), group.begin(), group.end());
}

void fit_embedded_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                         std::size_t bins, ThreadPool& pool) {
  add_inputs(encoding, pool, [&](std::size_t index) {
    SourceColumn& source = encoding.columns[index];
    const table::Column& column = table.columns[index];
    std::vector<Input> inputs;
    if (source.kind == ColumnKind::category) {
      inputs.push_back({index, fit_category(column, rows, source)});
    } else {
      for (CurveInput& curve : fit_curves(column, rows, bins, source))
        inputs.push_back({index, std::move(curve)});
    }
    for (Input& input : inputs) input.learns_missing = source.missing >= least_missing_to_learn;
    return inputs;
  });
}

}  // namespace sprat::features
