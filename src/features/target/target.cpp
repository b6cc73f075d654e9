#include "features/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "features/columns/level_matcher.h"
#include "features/encoding.h"
#include "features/rounding.h"
#include "table/values.h"

namespace sprat::features {
namespace {

constexpr std::size_t most_classes = 10000;

void sort_labels(std::vector<std::string>& labels, char decimal) {
  std::ranges::sort(labels);
  const auto value = [&](const std::string& label) {
    const auto number = table::parse_number(label, decimal);
    return number ? number : table::parse_number(spelling_key(label), '.');
  };
  if (!std::ranges::all_of(labels, [&](const auto& label) { return value(label).has_value(); }))
    return;
  std::ranges::stable_sort(labels, {}, value);
}

/// A column that is read as categories has no decimal mark of its own.
char decimal_of(const std::vector<std::string>& levels) {
  return std::ranges::any_of(levels,
                             [](const std::string& level) {
                               return !table::parse_number(level, '.') &&
                                      table::parse_number(level, ',');
                             })
             ? ','
             : '.';
}

/// The rows with a target, and a warning about the others. A code whose label is NaN is missing.
RowSet labelled_rows(const table::Table& table, const table::Column& column,
                     std::vector<Warning>& warnings, std::span<const double> label_of_code = {}) {
  RowSet rows(table.rows);
  std::optional<std::size_t> first_without;
  table::Cells cells(column);
  for (std::size_t row = 0; row < table.rows; ++row) {
    const bool missing = cells.is_missing(row) ||
                         (!label_of_code.empty() && std::isnan(label_of_code[cells.code(row)]));
    if (!missing) continue;
    rows.remove(row);
    if (!first_without) first_without = row;
  }
  if (rows.empty())
    fail(tr("{}: the target, column {}, has no values.", table.name, quote(column.name)),
         tr("When training, name the column to predict with --target."), "unusable_target");
  if (first_without) {
    warnings.push_back(
        {"rows_without_target",
         tr("{}: left out {} with no value in the target, column {}; the first is here.{}",
            table.place(*first_without), count_of(table.rows - rows.size(), "row"),
            quote(column.name),
            column.is_coded() && !table.in_memory
                ? tr(" If a word such as NA or null is a label, give --missing without it.")
                : "")});
  }
  return rows;
}

[[noreturn]] void fail_constant(const table::Table& table, const table::Column& column,
                                const std::string& value) {
  fail(tr("{}: the target, column {}, is always {}, so there is nothing to learn.", table.name,
          quote(column.name), value),
       tr("Name the column to predict with --target."), "unusable_target");
}

void require_few_labels(const table::Table& table, const table::Column& column, std::size_t labels,
                        std::size_t rows) {
  if (labels <= most_classes && (labels <= 20 || 2 * labels <= rows)) return;
  fail(tr("{}: the target, column {}, has {} in {}: too many to be classes.", table.name,
          quote(column.name), count_of(labels, "different value"), count_of(rows, "row")),
       tr("Name the column to predict with --target, or use --task regression for a quantity."),
       "unusable_target");
}

void fit_labels(const table::Table& table, char decimal, FittedTarget& fitted,
                std::vector<Warning>& warnings) {
  const table::Column& column = *fitted.labelled.column;
  const RowSet& rows = fitted.labelled.rows;
  if (column.unlisted) {
    require_few_labels(table, column, column.level_count(), rows.size());
    fail(tr("{}: there is no room for the {} of the target, column {}.", table.name,
            count_of(column.level_count(), "label"), quote(column.name)),
         tr("Allow more --memory."));
  }
  std::vector<std::string>& labels = fitted.target.labels;
  std::map<std::string, std::string> spelling_of_key;
  std::vector<const std::string*> spelling_of_code(column.levels.size());
  bool merged = false;
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    const std::string*& spelling = spelling_of_code[cells.code(row)];
    if (spelling != nullptr) continue;
    const std::string& level = column.levels[cells.code(row)];
    const auto [entry, is_new] = spelling_of_key.emplace(
        column.verbatim || column.keeps_spelling ? level : spelling_key(level, decimal), level);
    spelling = &entry->second;
    if (is_new) {
      labels.push_back(level);
    } else if (!std::exchange(merged, true)) {
      warnings.push_back(
          {"labels_merged", tr("{}: the label {} counts as {}, which has the same value.",
                               table.place(row), quote(level), quote(*spelling))});
    }
  }

  if (labels.size() == 1 && fitted.weightless > 0) {
    fail(tr("{}: only one class, {}, has any weight, so there is nothing to learn.", table.name,
            quote(labels[0])));
  }
  if (labels.size() == 1) fail_constant(table, column, quote(labels[0]));
  require_few_labels(table, column, labels.size(), rows.size());

  sort_labels(labels, decimal);
  std::map<std::string_view, double> index_of;
  for (const std::string& label : labels)
    index_of.emplace(label, static_cast<double>(index_of.size()));
  for (const std::string* spelling : spelling_of_code)
    fitted.labelled.label_of_code.push_back(spelling != nullptr ? index_of[*spelling]
                                                                : table::no_value);
}

void fit_scale(const table::Table& table, const table::Column& column, bool standardise,
               FittedTarget& fitted) {
  const double limit = standardise ? 1e150 : 1e18;  // Squares must fit a double, or a float.
  std::optional<double> first;
  bool varies = false;
  fitted.labelled.for_each([&](std::size_t row, double value) {
    if (std::abs(value) > limit) {
      fail(tr("{}: the target {} is too large to square.", table.place(row), value),
           tr("Rescale the column, or name it with --missing if it marks a missing value."));
    }
    if (!first) first = value;
    varies = varies || value != *first;
  });
  if (!varies) fail_constant(table, column, fmt::format("{}", *first));
}

void drop_weightless(const table::Table& table, const TargetOptions& options,
                     FittedTarget& fitted) {
  RowSet& rows = fitted.labelled.rows;
  for (const std::uint32_t row : rows) {
    if (options.has_weight(row)) continue;
    rows.remove(row);
    ++fitted.weightless;
  }
  if (rows.empty()) fail(tr("{}: every row's weight is zero.", table.name));
}

void choose_positive(Target& target, const std::string& label) {
  if (target.labels.size() != 2)
    fail_usage(tr("--positive needs a target with exactly two labels."));
  const auto found = target.find_label(label);
  if (!found) {
    fail(tr("--positive: the target has no label {}.", quote(label)),
         tr("Its labels are {}.", quote_list(target.labels)));
  }
  target.positive = *found;
}

}  // namespace

Target Target::with_threshold(std::optional<double> given) const {
  if (given && labels.size() != 2) {
    fail_usage(labels.empty() ? tr("--threshold needs two labels, and the task is regression.")
                              : tr("--threshold needs two labels, and the target has {}.",
                                   grouped(labels.size())));
  }
  Target copy = *this;
  if (given) copy.threshold = given;
  return copy;
}

std::optional<std::size_t> Target::find_label(const std::string& spelling) const {
  return LevelMatcher(labels).find(spelling);
}

TargetValues Labelled::values_of(std::span<const std::uint32_t> some) const {
  TargetValues result = {{some.begin(), some.end()}};
  result.values.reserve(some.size());
  table::Cells cells(*column);
  for (const std::uint32_t row : some) result.values.push_back(value(cells, row));
  return result;
}

void scale_target(FittedTarget& fitted, table::Rules rules) {
  const Labelled& labelled = fitted.labelled;
  const auto count = static_cast<double>(labelled.rows.size());
  double sum = 0;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  labelled.for_each([&](std::size_t, double value) {
    sum += value;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  });
  const double mean = sum / count;
  double variance = 0;
  std::size_t at_least = 0;
  std::size_t at_greatest = 0;
  labelled.for_each([&](std::size_t, double value) {
    variance += (value - mean) * (value - mean) / count;
    at_least += value == least;
    at_greatest += value == greatest;
  });
  if (rules.hides_single_values()) {
    // Inwards, and by little beside the bound's own size too: the least price may be far the least.
    const auto most = [width = greatest - least](double bound) {
      return std::min(width, std::abs(bound)) / 100;
    };
    if (at_least == 1) least = round_up(least, most(least));
    if (at_greatest == 1) greatest = round_down(greatest, most(greatest));
  }
  fitted.target.bounds = {least, greatest};
  fitted.target.centre = mean;
  fitted.target.spread = std::max(std::sqrt(variance), 1e-150);
}

bool has_worded_class(table::Reader& reader, const table::Table& table, std::size_t column) {
  const table::Column& numbers = table.columns[column];
  if (numbers.kind != ColumnKind::number || numbers.declared) return false;
  // A short scale that ends in "5+" has no mean.
  constexpr std::size_t short_scale = 10;
  if (numbers.has_bounds) return reader.read_as_category(column).level_count() <= short_scale;
  if (numbers.missing == 0 || numbers.missing == table.rows) return false;
  if (infer_task(numbers, RowSet(table.rows), false).first == Task::regression) return false;
  const table::Column words = reader.read_as_category(column);
  std::vector<std::size_t> counts(words.levels.size());
  table::Cells as_numbers(numbers);
  table::Cells as_words(words);
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (as_numbers.is_missing(row) && !as_words.is_missing(row) &&
        ++counts[as_words.code(row)] == 5)
      return true;
  }
  return false;
}

FittedTarget fit_target(table::Reader& reader, const table::Table& table, std::size_t column,
                        const TargetOptions& options, std::vector<Warning>& warnings) {
  const table::Column& cells = table.columns[column];
  if (cells.kind == ColumnKind::date) {
    fail(tr("{}: the target, column {}, holds dates.", table.name, quote(cells.name)),
         tr("Name the column to predict with --target, or use --task classification to treat them "
            "as "
            "labels."),
         "unusable_target");
  }
  FittedTarget fitted = {.target = {.column = column},
                         .labelled = {labelled_rows(table, cells, warnings), &cells}};
  Target& target = fitted.target;
  const RowSet labelled = fitted.labelled.rows;
  if (options.has_weight) drop_weightless(table, options, fitted);
  // The first rules chose the task and the labels from the rows of any weight.
  const RowSet weighted = fitted.labelled.rows;
  if (!table.rules.heeds_only_used_rows()) fitted.labelled.rows = labelled;
  std::string reason;
  if (options.task) {
    target.task = *options.task;
  } else {
    std::tie(target.task, reason) =
        infer_task(cells, fitted.labelled.rows, table.rules.looks_closer_at_columns());
  }

  if (target.task == Task::regression) {
    fitted.labelled.rows = weighted;
    fit_scale(table, cells, options.standardise, fitted);
    fitted.explanation = tr("regression on {}", quote(cells.name));
  } else {
    if (cells.kind == ColumnKind::number) {
      fitted.labelled.own = std::make_shared<const table::Column>(reader.read_as_category(column));
      fitted.labelled.column = fitted.labelled.own.get();
      fit_labels(table, cells.format.decimal, fitted, warnings);
    } else {
      fit_labels(table, options.decimal.value_or(decimal_of(cells.levels)), fitted, warnings);
    }
    fitted.explanation =
        tr("classification of {} into {}", quote(cells.name), quote_list(target.labels, 5));
  }
  fitted.labelled.rows = weighted;
  if (!reason.empty()) fitted.explanation += tr(": {} (--task overrides)", reason);
  if (options.positive) choose_positive(target, *options.positive);
  return fitted;
}

Labelled read_target(const Target& target, const table::Table& table, std::size_t column,
                     std::vector<Warning>& warnings, bool numbers_only) {
  const table::Column& cells = table.columns[column];
  Labelled result = {RowSet(), &cells};
  LevelMatcher matcher(target.labels, {}, cells.format.decimal);
  // Levels are in order of first appearance, so the first unknown one is the first in the file.
  for (const std::string& spelling : cells.levels) {
    const std::optional<std::size_t> label = matcher.find(spelling);
    if (!label && (!numbers_only || table::parse_number(spelling, cells.format.decimal))) {
      const std::size_t row = table::first_row_of(cells, result.label_of_code.size());
      fail(tr("{}: the model never saw the label {}.", table.place(row), quote(spelling)),
           tr("It knows {}; this {} has {}. Spell them the same way in both.",
              quote_list(target.labels), table.in_memory ? tr("table") : tr("file"),
              quote_list(cells.listed_levels())));
    }
    result.label_of_code.push_back(label ? static_cast<double>(*label) : table::no_value);
  }
  result.rows = labelled_rows(table, cells, warnings, result.label_of_code);
  return result;
}

}  // namespace sprat::features
