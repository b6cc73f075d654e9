#include "table/cells/revision.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <set>

#include "table/spelling.h"

namespace sprat::table {
namespace {

/// Later years are the future. It is not the clock's, so that a table is read alike on every day.
constexpr int present_year = 2030;

/// The parts that occur in a column of dates.
struct Calendar {
  std::set<int> years;
  std::bitset<13> months;
  std::bitset<32> days;
  bool within_a_day = false;  ///< Of 1 January 1970.
};

/// Unless `every_date` is wanted, only of the first and the last.
Calendar calendar_of(const Column& column, std::size_t rows, bool every_date) {
  Calendar seen;
  const auto add = [&](double seconds) {
    const CivilTime time = civil_time(seconds);
    seen.years.insert(time.year);
    seen.months.set(time.month);
    seen.days.set(time.day);
  };
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    const double seconds = cells.number(row);
    if (std::isnan(seconds)) continue;
    first = std::min(first, seconds);
    last = std::max(last, seconds);
    if (every_date) add(seconds);
  }
  if (first > last) return seen;
  add(first);
  add(last);
  seen.within_a_day = first >= 0 && last < seconds_per_day;
  return seen;
}

bool has_word(const Column& column, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(words_of(column.name), [&](const std::string& word) {
    return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
  });
}

bool names_the_past(const Column& column) {
  return has_word(column, {"birth", "born", "dob", "dateofbirth", "geb", "出生", "生日"});
}

bool names_the_future(const Column& column) {
  return has_word(column, {"matur", "expir", "due", "until", "end", "retire", "到期"});
}

/// Year after year, nobody records only the first twelve days of January. Returns whether the order
/// has changed.
bool settle_order(ColumnState& state, const Calendar& seen) {
  const std::size_t fewer = std::min(seen.days.count(), seen.months.count());
  const std::size_t more = std::max(seen.days.count(), seen.months.count());
  const bool swapped = seen.days.count() > seen.months.count();
  const bool evident =
      seen.years.size() > 1 && ((fewer == 1 && more > 1) || (fewer <= 7 && more == 12));
  // Within a year it is only likelier: twelve values, or ones with gaps, all in "January".
  const bool likely = swapped && fewer == 1 && seen.months[1] && more > 2 &&
                      (more == 12 || (seen.days & seen.days >> 1).none());
  state.plan.order_guessed = !evident;
  if (!swapped || !(evident || likely)) return false;
  state.column.format.date_order = DateOrder::month_first;
  return true;
}

/// The first year of the hundred that hold `years`, which have been read as 1969 to 2068.
int first_of_century(const Column& column, const std::set<int>& years) {
  constexpr int widest_step = 10;
  std::set<int> recent;  // As 2000 to 2099.
  for (const int year : years) recent.insert(2000 + year % 100);
  // The future is likely only as far as the years run on into it.
  const bool future = names_the_future(column);
  int last = future ? posix_last_year : present_year;
  int reached = 0;
  for (const int year : recent) {
    if (year <= last || year - reached <= widest_step) reached = year;
  }
  if (!names_the_past(column) && reached <= posix_last_year) return std::max(last, reached) - 99;
  if (future) return (reached < 2090 ? reached : posix_last_year) - 99;
  // They run on to the end of the century, so the widest gap so far parts the two centuries.
  int before = *recent.rbegin() - 100;
  int widest = 0;
  for (const int year : recent) {
    if (before <= present_year && year - before > widest) {
      widest = year - before;
      last = std::min(year - 1, present_year);
    }
    before = year;
  }
  if (*recent.rbegin() <= present_year) last = present_year;
  return last - 99;
}

/// Sets the years that two digits stand for, around those of the column. Returns whether that
/// moves some of its own.
bool settle_century(ColumnState& state, const Calendar& seen) {
  Column& column = state.column;
  int first = *seen.years.begin();
  int last = *seen.years.rbegin();
  bool moved = false;
  if (state.stats.annotations().short_years) {
    const int start = first_of_century(column, seen.years);
    first = start + 99;
    last = start;
    for (const int year : seen.years) {
      const int placed = start + ((year - start) % 100 + 100) % 100;
      moved = moved || placed != year;
      first = std::min(first, placed);
      last = std::max(last, placed);
    }
    state.plan.century_guessed = last > present_year + 10 && !names_the_future(column);
  }
  const int middle = names_the_past(column) ? present_year : (first + last) / 2 + 50;
  column.format.last_year = std::max(last, std::min(first + 99, std::max(middle, present_year)));
  return moved;
}

}  // namespace

bool revise_dates(ColumnState& state, std::size_t rows) {
  Column& column = state.column;
  if (column.format.times_only) return false;
  const Calendar seen =
      calendar_of(column, rows, state.plan.order_guessed || state.stats.annotations().short_years);
  if (seen.years.empty()) return false;
  if (state.typed && seen.within_a_day) {
    column.format.times_only = true;
    return false;
  }
  const ColumnStats& stats = state.stats;
  // Jan-01 to Jan-31 are the days of a month.
  if (!state.request.kind && stats.annotations().short_years && seen.days.count() == 1 &&
      *seen.years.begin() == 2001 && *seen.years.rbegin() >= 2030 && *seen.years.rbegin() <= 2031 &&
      !column.format.uses_order) {
    column.kind = ColumnKind::category;
    return true;
  }
  const bool open =
      state.plan.order_guessed && stats.count({Form::day_first, Form::month_first}) == 0;
  const bool reordered = open && settle_order(state, seen);
  return settle_century(state, seen) || reordered;
}

}  // namespace sprat::table
