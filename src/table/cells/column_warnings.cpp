#include "table/cells/column_warnings.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "table/cells/cell_parser.h"
#include "table/cells/date.h"
#include "table/cells/levels.h"
#include "table/cells/units.h"
#include "table/profile.h"
#include "table/values.h"

namespace sprat::table {
namespace {

constexpr std::size_t most_per_code = 10;

std::string noun(const Column& column) {
  if (column.kind != ColumnKind::date) return tr("number");
  return column.format.times_only ? tr("time") : tr("date");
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
  table_.warnings.push_back({code, tr("{}: {} in column {} {}", table_.place(example.row),
                                      quote(example.text), quote(column.name), message)});
}

void ColumnWarnings::add(const std::string& code, const std::string& message) {
  if (++counts_[code] <= most_per_code)
    table_.warnings.push_back({code, tr("{}: {}", table_.name, message)});
}

void ColumnWarnings::finish() {
  for (const auto& [code, count] : counts_) {
    if (count <= most_per_code) continue;
    table_.warnings.push_back({code, tr("{}: the warning {} also applies to {}.", table_.name, code,
                                        count_of(count - most_per_code, "more column"))});
  }
}

void ColumnWarnings::review(const ColumnState& state) {
  const Column& column = state.column;
  if (state.strays.count > 0) review_strays(state);
  if (column.is_coded()) review_quotes(column);
  switch (column.kind) {
    case ColumnKind::number: review_numbers(state); return review_units(state);
    case ColumnKind::date:
      if (state.is_fixed()) review_changed_dates(state);
      return review_dates(state);
    case ColumnKind::category:
      if (!column.declared && !review_unread_units(state)) review_mixture(state);
      return review_levels(state);
    case ColumnKind::text: return;
  }
}

void ColumnWarnings::review_strays(const ColumnState& state) {
  const Column& column = state.column;
  const Strays& strays = state.strays;
  const std::string others =
      strays.count == 1 ? "" : tr(", like {}", count_of(strays.count - 1, "later cell"));
  const std::string& unit = column.format.unit;
  add("stray_values", column, {strays.first_row, strays.first_text},
      tr("is not a {}{} and was read as missing{}.{}", noun(column),
         unit.empty() ? "" : tr(" of {}", quote(unit)), others,
         column.declared ? "" : tr(" To keep such values, name the column in --categorical.")));
}

void ColumnWarnings::review_numbers(const ColumnState& state) {
  if (!state.plan.decimal_guessed) return;
  const Example example = state.stats.first({Form::point_or_group, Form::comma_or_group});
  const bool comma = example.text.find(',') != std::string_view::npos;
  const char other = (comma ? state.plan.comma_mark : state.plan.point_mark) == '.' ? ',' : '.';
  const ColumnState reversed = {.column = state.column,
                                .rules = state.rules,
                                .plan = {.point_mark = other, .comma_mark = other}};
  add("ambiguous_decimal", state.column, example,
      tr("is ambiguous: its mark may be a decimal mark or a thousands separator. It was "
         "read as {}; for {}, give --decimal '{}'.",
         read_number(example.text, state).value_or(0),
         read_number(example.text, reversed).value_or(0), other));
}

void ColumnWarnings::review_units(const ColumnState& state) {
  const Column& column = state.column;
  const Annotations& seen = state.stats.annotations();
  const std::size_t numbers = count_numbers(state);
  const bool some_percents = seen.percents > 0 && seen.percents < numbers;
  // A model that has a currency names any other.
  const bool named = state.is_fixed() && !column.format.currency.empty();
  if (some_percents || (seen.currencies.size() > 1 && !named)) {
    add("mixed_units",
        tr("column {} mixes {}. The signs were dropped and nothing was converted.",
           quote(column.name),
           some_percents ? tr("numbers with and without a percent sign") : tr("currencies")));
  }
  if (state.is_fixed()) return review_changed_units(state);
  const std::string& unit = column.format.unit;
  if (unit.empty()) return;
  if (numbers + state.plan.other_units > seen.units.total()) {
    add("mixed_units", tr("column {} mixes numbers with and without a unit. Those without "
                          "were taken to be in {}.",
                          quote(column.name), quote(unit)));
  }
  const auto converted = [&](const std::string& own) {
    return own != unit && unit_factor(own, unit);
  };
  if (const auto* other = seen.units.commonest(converted)) {
    add("mixed_units", column, other->first,
        tr("was converted to {}, the column's commonest unit.", quote(unit)));
  }
}

void ColumnWarnings::review_dates(const ColumnState& state) {
  const Column& column = state.column;
  const ColumnStats& stats = state.stats;
  if (!state.plan.order_given && stats.count(date_forms) > 0 &&
      year_may_come_first(column, table_.rows, stats.first(date_forms))) {
    return add(
        "ambiguous_date", column, stats.first(date_forms),
        tr("is ambiguous: it was read with the year last, but the column then has more years "
           "than days of the month. If the year comes first, give --date-order year-first."));
  }
  if (state.plan.century_guessed) {
    add("ambiguous_date",
        tr("the two-digit years in column {} run far into the future. If they are of the "
           "1900s, write them in full.",
           quote(column.name)));
  }
  if (!state.plan.order_guessed) return;
  const bool day_first = column.format.date_order == DateOrder::day_first;
  add("ambiguous_date", column, stats.first({Form::either_date}),
      day_first ? tr("is ambiguous: the day or the month may come first. It was read day first; if "
                     "that is wrong, give --date-order month-first.")
                : tr("is ambiguous: the day or the month may come first. It was read month first; "
                     "if that is wrong, give --date-order day-first."));
}

/// Returns whether it has warned.
bool ColumnWarnings::review_unread_units(const ColumnState& state) {
  const Annotations& seen = state.stats.annotations();
  const auto units = seen.units.entries();
  const auto is_word = [](const auto& entry) { return entry.key.size() > 1; };
  // Seats and flats have several letters, and other codes many endings.
  if (units.empty() || units.size() > 4 ||
      (units.size() > 1 && std::ranges::none_of(units, is_word)) ||
      seen.values.size() < many_quantities ||
      2 * seen.units.total() < table_.rows - state.column.missing)
    return false;
  std::vector<std::string> names;
  for (const auto& entry : units) names.push_back(entry.key);
  add("units_in_cells", state.column, units[0].first,
      tr("was read as a category, since the cells end in {}. If they are measurements, "
         "name the column in --numeric{}.",
         quote_list(names, 4), units.size() > 1 ? tr(", and give all in one unit") : ""));
  return true;
}

void ColumnWarnings::review_mixture(const ColumnState& state) {
  const Column& column = state.column;
  const ColumnStats& stats = state.stats;
  if (column.keeps_spelling && stats.count(Form::code) == 0) return;  // Its name says so.
  const bool numeric = stats.count(number_forms) >= stats.count(date_forms);
  if (2 * stats.count(numeric ? number_forms : date_forms) < table_.rows - column.missing &&
      !(numeric && has_numbers_and_placeholders(state))) {
    return;
  }
  const auto explain = [&](Forms forms, std::string_view problem) {
    add("mixed_column", column, stats.first(forms),
        tr("{}, so the column was read as categories. To read it as {}, name it in {}.", problem,
           numeric ? tr("numbers") : tr("dates"), numeric ? "--numeric" : "--dates"));
  };

  const Form rival =
      numeric ? other_form(column.format.decimal) : other_form(column.format.date_order);
  const Forms others =
      Forms{Form::word, Form::boolean, rival} | (numeric ? date_forms : number_forms);
  if (2 * stats.count(rival) > stats.count(others)) {
    return explain({rival}, numeric ? tr("has the other decimal mark")
                                    : tr("has its day and month in the other order"));
  }
  const std::size_t codes = stats.count(Form::code);
  const bool ignored = reason_to_ignore(column, table_.rows).has_value();
  if (codes > 0 && ignored && is_ignored_on_its_values_alone(column, table_.rows)) {
    return add(
        "digits_ignored", column, stats.first({Form::code}),
        tr("looks like a code, and such codes hardly repeat, so a model leaves the column out. "
           "If it is a quantity, name it in "
           "--numeric; if not, in --ignore."));
  }
  if (ignored) return;  // It gets a note of its own.
  if (codes == 0 && stats.count(others) > 0) {
    explain(others, numeric ? tr("is one of many cells that are not numbers")
                            : tr("is one of many cells that are not dates"));
  } else if (codes > 0 && 20 * codes <= table_.rows) {
    explain({Form::code}, tr("looks like a code and not a quantity"));
  }
}

/// Two stray quotes are valid CSV, and make one cell of all the rows between them.
void ColumnWarnings::review_quotes(const Column& column) {
  for (std::size_t level = 0; level < column.levels.size(); ++level) {
    const std::size_t lines = count_rows_within(column.levels[level], table_.columns.size());
    if (lines == 0) continue;
    return add(
        "rows_in_cell", column, example_of(column, level),
        tr("is in quotes and holds {} that look like rows. If they are, a quote here is a stray.",
           count_of(lines, "line")));
  }
}

void ColumnWarnings::review_levels(const ColumnState& state) {
  const Column& column = state.column;
  if (const auto twins = find_twin_levels(column.listed_levels(), column.level_count())) {
    add("similar_categories", column, example_of(column, twins->second),
        tr("was kept apart from {}, which differs only in letter case, spacing, a final full stop "
           "or how its characters are encoded. If they mean the same, spell them alike.",
           quote(column.levels[twins->first])));
  }
  if (state.plan.word_guessed && !column.format.kept_word.empty()) {
    add("ambiguous_missing",
        tr("{} in column {} was read as a category, since the others are such codes too. "
           "If it stands for a missing value, list it in --missing.",
           quote(column.format.kept_word), quote(column.name)));
  }
}

void check_declared_kind(const Table& table, const ColumnState& state) {
  const Column& column = state.column;
  const Strays& strays = state.strays;
  const std::size_t good = table.rows - column.missing;
  const bool lenient = state.request.lenient;
  if (strays.count <= good || ((column.declared || lenient) && good > 0) ||
      (lenient && strays.texts.size() <= Strays::most_placeholders))
    return;
  fail(tr("{}: column {} should hold {}s, but {} of its {} {} not, such as {}.",
          table.place(strays.first_row), quote(column.name), noun(column), grouped(strays.count),
          count_of(good + strays.count, "value"), strays.count == 1 ? "is" : "are",
          quote(strays.first_text)),
       tr("Check that it is the right column. If such cells stand for missing values, list them in "
          "--missing."));
}

}  // namespace sprat::table
