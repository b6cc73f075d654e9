#include "table/cells/column_warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "table/cells/levels.h"
#include "table/profile.h"
#include "table/values.h"

namespace sprat::table {
namespace {

constexpr std::size_t most_per_code = 10;

std::string_view noun(const Column& column) {
  if (column.kind != ColumnKind::date) return "number";
  return column.format.times_only ? "time" : "date";
}

Form other_form(char decimal) { return decimal == '.' ? Form::comma : Form::point; }

Form other_form(DateOrder order) {
  return order == DateOrder::day_first ? Form::month_first : Form::day_first;
}

Example example_of(const Column& column, std::size_t level) {
  return {first_row_of(column, level), column.levels[level]};
}

/// 24-03-05 is a valid date from either end. Read from the wrong one, a few years' dates become a
/// few days of the month over decades, and no year ends past 31.
bool year_may_come_first(const Column& column, std::size_t rows, const Example& example) {
  const std::string_view date =
      std::string_view(example.text).substr(0, example.text.find_first_of(" T"));
  if (date.size() != 8 || is_digit(date[2]) || is_digit(date[5])) return false;
  std::bitset<32> days;
  std::bitset<32> years;
  Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = cells.number(row);
    if (std::isnan(value)) continue;
    const CivilTime time = civil_time(value);
    if (time.year <= 2000 || time.year > 2031) return false;
    days.set(time.day);
    years.set(time.year - 2000);
  }
  return years.count() > days.count();
}

}  // namespace

void ColumnWarnings::add(const std::string& code, const Column& column, const Example& example,
                         const std::string& message) {
  if (++counts_[code] > most_per_code) return;
  table_.warnings.push_back({code, fmt::format("{}: {} in column {} {}", table_.place(example.row),
                                               quote(example.text), quote(column.name), message)});
}

void ColumnWarnings::add(const std::string& code, const std::string& message) {
  if (++counts_[code] <= most_per_code)
    table_.warnings.push_back({code, fmt::format("{}: {}", table_.name, message)});
}

void ColumnWarnings::finish() {
  for (const auto& [code, count] : counts_) {
    if (count <= most_per_code) continue;
    table_.warnings.push_back(
        {code, fmt::format("{}: the warning {} also applies to {}.", table_.name, code,
                           count_of(count - most_per_code, "more column"))});
  }
}

void ColumnWarnings::review(const ColumnState& state) {
  const Column& column = state.column;
  const Strays& strays = state.strays;
  if (strays.count > 0) {
    const std::string others =
        strays.count == 1 ? "" : fmt::format(", like {}", count_of(strays.count - 1, "later cell"));
    add("stray_values", column, {strays.first_row, strays.first_text},
        fmt::format(
            "is not a {} and was read as missing{}.{}", noun(column), others,
            column.declared ? "" : " To keep such values, name the column in --categorical."));
  }
  if (column.is_coded()) review_quotes(column);
  switch (column.kind) {
    case ColumnKind::number: return review_numbers(state);
    case ColumnKind::date: return review_dates(column, state.stats, state.plan);
    case ColumnKind::category:
      if (!column.declared) review_mixture(column, state.stats);
      return review_levels(column);
    case ColumnKind::text: return;
  }
}

void ColumnWarnings::review_numbers(const ColumnState& state) {
  const Column& column = state.column;
  const ColumnStats& stats = state.stats;
  if (state.plan.decimal_guessed) {
    const Example example = stats.first({Form::point_or_group, Form::comma_or_group});
    const char other = column.format.decimal == '.' ? ',' : '.';
    add("ambiguous_decimal", column, example,
        fmt::format("is ambiguous: its mark may be a decimal mark or a thousands separator. It was "
                    "read as {}; for {}, give --decimal '{}'.",
                    parse_number(example.text, column.format.decimal).value_or(0),
                    parse_number(example.text, other).value_or(0), other));
  }
  const bool some_percents = stats.percents > 0 && stats.percents < count_numbers(state);
  if (!some_percents && !stats.several_currencies) return;
  add("mixed_units",
      fmt::format("column {} mixes {}. The signs were dropped and nothing was converted.",
                  quote(column.name),
                  some_percents ? "numbers with and without a percent sign" : "currencies"));
}

void ColumnWarnings::review_dates(const Column& column, const ColumnStats& stats,
                                  const ColumnPlan& plan) {
  if (!plan.order_given && stats.count(date_forms) > 0 &&
      year_may_come_first(column, table_.rows, stats.first(date_forms))) {
    return add("ambiguous_date", column, stats.first(date_forms),
               "is ambiguous: it was read with the year last, but the column then has more years "
               "than days of the month. If the year comes first, give --date-order year-first.");
  }
  if (!plan.order_guessed) return;
  const bool day_first = column.format.date_order == DateOrder::day_first;
  add("ambiguous_date", column, stats.first({Form::either_date}),
      fmt::format("is ambiguous: the day or the month may come first. It was read {} first; if "
                  "that is wrong, give --date-order {}-first.",
                  day_first ? "day" : "month", day_first ? "month" : "day"));
}

void ColumnWarnings::review_mixture(const Column& column, const ColumnStats& stats) {
  const bool numeric = stats.count(number_forms) >= stats.count(date_forms);
  if (2 * stats.count(numeric ? number_forms : date_forms) < table_.rows - column.missing &&
      !(numeric && are_numbers_and_placeholders(column.listed_levels(), column.format.decimal))) {
    return;
  }
  const auto explain = [&](Forms forms, std::string_view problem) {
    add("mixed_column", column, stats.first(forms),
        fmt::format("{}, so the column was read as categories. To read it as {}, name it in {}.",
                    problem, numeric ? "numbers" : "dates", numeric ? "--numeric" : "--dates"));
  };

  const Form rival =
      numeric ? other_form(column.format.decimal) : other_form(column.format.date_order);
  const Forms others =
      Forms{Form::word, Form::boolean, rival} | (numeric ? date_forms : number_forms);
  if (2 * stats.count(rival) > stats.count(others)) {
    return explain({rival}, numeric ? "has the other decimal mark"
                                    : "has its day and month in the other order");
  }
  const std::size_t codes = stats.count(Form::code);
  if (codes > 0 && is_ignored_on_its_values_alone(column, table_.rows)) {
    return add("digits_ignored", column, stats.first({Form::code}),
               "looks like a code, with its leading zero or its many digits, and such codes hardly "
               "repeat, so a model leaves the column out. If it is a quantity, name it in "
               "--numeric; if not, in --ignore.");
  }
  if (reason_to_ignore(column, table_.rows)) return;  // It gets a note of its own.
  if (codes == 0) {
    explain(others, numeric ? "is one of many cells that are not numbers"
                            : "is one of many cells that are not dates");
  } else if (20 * codes <= table_.rows) {
    explain({Form::code}, "looks like a code, with its leading zero or its many digits");
  }
}

/// Two stray quotes are valid CSV, and make one cell of all the rows between them.
void ColumnWarnings::review_quotes(const Column& column) {
  for (std::size_t level = 0; level < column.levels.size(); ++level) {
    const std::size_t lines = count_rows_within(column.levels[level], table_.columns.size());
    if (lines == 0) continue;
    return add(
        "rows_in_cell", column, example_of(column, level),
        fmt::format(
            "is in quotes and holds {} that look like rows. If they are, a quote here is a stray.",
            count_of(lines, "line")));
  }
}

void ColumnWarnings::review_levels(const Column& column) {
  if (const auto twins = find_twin_levels(column.listed_levels(), column.level_count())) {
    add("similar_categories", column, example_of(column, twins->second),
        fmt::format(
            "was kept apart from {}, which differs only in letter case, spacing, a final full stop "
            "or how its characters are encoded. If they mean the same, spell them alike.",
            quote(column.levels[twins->first])));
  }
  if (const auto unit = common_unit(column.listed_levels()); unit && !column.declared) {
    add("units_in_cells", column, example_of(column, 0),
        fmt::format("was read as a category, since the cells end in {}. If they are measurements, "
                    "move the unit to the header.",
                    quote(*unit)));
  }
}

void check_declared_kind(const Table& table, const Column& column, const Strays& strays,
                         bool insisted) {
  const std::size_t good = table.rows - column.missing;
  if (strays.count <= good || (insisted && good > 0)) return;
  fail(fmt::format("{}: column {} should hold {}s, but {} of its {} {} not, such as {}.",
                   table.place(strays.first_row), quote(column.name), noun(column),
                   grouped(strays.count), count_of(good + strays.count, "value"),
                   strays.count == 1 ? "is" : "are", quote(strays.first_text)),
       "Check that it is the right column. If such cells stand for missing values, list them in "
       "--missing.");
}

}  // namespace sprat::table
