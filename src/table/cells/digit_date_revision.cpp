#include "table/cells/revision.h"

#include <set>
#include <string>
#include <vector>

#include "table/cells/date.h"
#include "table/cells/level_encoder.h"
#include "table/spelling.h"

namespace sprat::table {
namespace {

/// With `loosely`, a name such as "period" or "created" will do.
bool is_named_as_date(const Column& column, bool loosely) {
  return std::ranges::any_of(words_of(column.name), [&](const std::string& word) {
    if (word.ends_with("date") || word.ends_with("日期") ||
        is_among(word, {"dt", "dob", "born", "birthday", "datum", "fecha"}))
      return true;
    return loosely && (word.starts_with("yyyy") || word.ends_with("时间") ||
                       is_among(word, {"day", "month", "period", "time", "datetime", "timestamp",
                                       "ym", "yearmonth", "created", "updated", "月份"}));
  });
}

/// 202403, 20240305 or 20240305103000 in every row. Few numbers of eight digits are a date, so with
/// enough different ones no name is needed.
bool start_with_full_years(const ColumnState& state, std::size_t rows) {
  const auto within = [&](double year) {
    return state.stats.least >= 1900 * year && state.stats.greatest < 2100 * year;
  };
  const bool months = within(1e2);
  if (!months && !within(1e4) && !within(1e8) && !within(1e10)) return false;
  std::set<double> different;
  const bool valid = each_number(state.column, rows, [&](double value) {
    if (different.size() < many_quantities) different.insert(value);
    return parse_digit_date(value, "").has_value();
  });
  // A counter may be valid by chance, but not for longer than a month.
  const bool telling = !months && different.size() == many_quantities &&
                       state.stats.greatest - state.stats.least > state.stats.least / 250'000;
  return valid && (telling || is_named_as_date(state.column, true));
}

/// No more than are listed under any budget.
std::set<double> first_values(const Column& column, std::size_t rows) {
  std::set<double> values;
  const auto add = [&](double value) {
    values.insert(value);
    return values.size() < LevelEncoder::fewest_listed;
  };
  if (!column.is_coded()) {
    each_number(column, rows, add);
    return values;
  }
  for (const std::string& level : column.listed_levels()) {
    if (!add(parse_plain_number(level, '.').value_or(0))) break;
  }
  return values;
}

/// The one that fits all `values`. Of several, the one that makes them many days of fewer years
/// than any other does. Else empty.
std::string_view find_digit_pattern(const std::set<double>& values) {
  struct Fit {
    std::string_view pattern;
    std::set<int> years;
    std::set<int> days;
    std::set<int> months;
  };
  std::vector<Fit> fits;
  for (const std::string_view pattern : {"yymmdd", "ddmmyy", "mmddyy", "ddmmyyyy", "mmddyyyy"}) {
    Fit fit = {pattern};
    const auto add = [&](double value) {
      const std::optional<double> seconds = parse_digit_date(value, pattern);
      const CivilTime time = civil_time(seconds.value_or(0));
      fit.years.insert(time.year);
      fit.days.insert(time.day);
      fit.months.insert(time.month);
      return seconds && time.year >= 1900 && time.year < 2100;
    };
    if (std::ranges::all_of(values, add)) fits.push_back(fit);
  }
  if (fits.empty()) return {};
  std::ranges::sort(fits, {}, [](const Fit& fit) { return fit.years.size(); });
  const bool clear =
      fits.size() == 1 || (fits[0].years.size() < fits[1].years.size() && fits[0].days.size() > 12);
  // A counter may be valid by chance, but not for longer than a month.
  return clear && fits[0].months.size() > 1 ? fits[0].pattern : "";
}

}  // namespace

bool revise_as_dates(ColumnState& state, std::size_t rows) {
  Column& column = state.column;
  if (column.is_coded() || !start_with_full_years(state, rows)) {
    if (!is_named_as_date(column, false)) return false;
    const std::set<double> values = first_values(column, rows);
    // Five digits may be a spreadsheet's serial numbers.
    if (values.size() < many_quantities || (*values.rbegin() < 1e5 && !column.is_coded()))
      return false;
    column.format.digit_pattern = find_digit_pattern(values);
    if (column.format.digit_pattern.empty()) return false;
    state.stats.annotate().short_years = column.format.digit_pattern.size() == 6;
  }
  column.kind = ColumnKind::date;
  column.keeps_spelling = false;
  return true;
}

}  // namespace sprat::table
