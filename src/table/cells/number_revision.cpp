#include "table/cells/revision.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "table/spelling.h"

namespace sprat::table {
namespace {

/// What a column's numbers would be if its marks grouped thousands.
struct Sizes {
  std::set<double> hundreds;   ///< The first few from 100 to 999.
  bool has_thousands = false;  ///< From 1.000 to 9.999, just above those.
  bool ungrouped = false;      ///< One of a thousand or more has no mark.
  double greatest = 0;
  int step = 1000;  ///< It divides all of them.
};

/// `grouped` says how they have been read.
Sizes sizes_of(const Column& column, std::size_t rows, bool grouped) {
  Sizes sizes;
  const double thousand = grouped ? 1000 : 1;
  each_number(column, rows, [&](double value) {
    const double size = std::abs(value);
    if (size >= 100 && size < 1000 && size == std::floor(size) && sizes.hundreds.size() < 3)
      sizes.hundreds.insert(size);
    sizes.has_thousands = sizes.has_thousands || (size >= thousand && size < 10 * thousand);
    sizes.ungrouped = sizes.ungrouped || (!grouped && size >= 1000);
    sizes.greatest = std::max(sizes.greatest, size * 1000 / thousand);
    const double last_digits = std::round(std::fmod(size, thousand) * 1000 / thousand);
    sizes.step = std::gcd(sizes.step, static_cast<int>(last_digits));
    return true;
  });
  return sizes;
}

bool is_grouped_by_points(std::string_view currency) {
  return is_among(currency, {"€", "R$", "Rp", "₫", "₺", "kr", "DKK", "ISK", "ARS", "CLP", "COP"});
}

enum class Grouping { unseen, possible, likely, evident };

/// Whoever writes 750 and not 750.000 does not write 5.000 for 5. So where each mark has three
/// digits after it, and the numbers without one run up to a thousand, the marks group thousands.
Grouping grouping_beside_bare_numbers(const Sizes& sizes, bool money) {
  if (sizes.ungrouped || sizes.hundreds.empty()) return Grouping::unseen;
  if (money || (sizes.has_thousands && sizes.hundreds.size() == 3)) return Grouping::evident;
  // One or two large numbers among small ones may be codes, as 999 is.
  return sizes.hundreds == std::set{999.0} ? Grouping::unseen : Grouping::possible;
}

/// For numbers that all have a point, and a currency or a unit. Hardly a price but that of fuel has
/// three places, and no measurement has three zeros every time.
Grouping grouping_of_points(const Sizes& sizes, const CellFormat& format) {
  constexpr double dearest_fuel = 3000;
  if (!is_grouped_by_points(format.currency))
    return sizes.step == 1000 ? Grouping::likely : Grouping::unseen;
  if (sizes.step % 50 == 0) return Grouping::evident;
  const bool fuel = sizes.greatest < dearest_fuel * (format.currency == "€" ? 1 : 3);
  return fuel ? Grouping::possible : Grouping::likely;
}

/// Returns whether the column must be read again.
bool revise_grouping(ColumnState& state, std::size_t rows) {
  const ColumnStats& stats = state.stats;
  ColumnPlan& plan = state.plan;
  CellFormat& format = state.column.format;
  const std::size_t points = stats.count(Form::point_or_group);
  const std::size_t commas = stats.count(Form::comma_or_group);
  if (plan.decimal_shown || (points > 0) == (commas > 0) || stats.annotations().units.size() > 1)
    return false;
  const char if_grouped = points > 0 ? ',' : '.';
  const bool grouped = format.decimal == if_grouped;
  const bool money = !format.currency.empty();
  if (grouped && money) {
    plan.decimal_guessed = false;
    return false;
  }
  const bool bare = stats.count(Form::whole) > 0;
  const bool signed_points = points > 0 && !grouped && (money || !format.unit.empty());
  if (!bare && !signed_points) return false;

  const Sizes sizes = sizes_of(state.column, rows, grouped);
  Grouping grouping = bare ? grouping_beside_bare_numbers(sizes, money) : Grouping::unseen;
  if (signed_points && !sizes.ungrouped)
    grouping = std::max(grouping, grouping_of_points(sizes, format));
  if (grouping < Grouping::likely) {
    if (grouping == Grouping::possible && !grouped && (plan.decimal_open || money))
      plan.decimal_guessed = true;
    return false;
  }
  // Other columns may have shown the other mark.
  plan.decimal_guessed = grouping == Grouping::likely || (!grouped && !plan.decimal_open && !money);
  plan.point_mark = plan.comma_mark = format.decimal = if_grouped;
  format.groups = true;
  return !grouped;
}

/// Judged by its first rows.
bool has_large_whole_numbers(const Column& column, std::size_t rows) {
  bool large = false;
  const bool whole = each_number(column, std::min<std::size_t>(rows, 256), [&](double value) {
    large = large || std::abs(value) >= 100;
    return value == std::floor(value);
  });
  return whole && large;
}

}  // namespace

bool revise_numbers(ColumnState& state, std::size_t rows) {
  if (revise_grouping(state, rows)) return true;
  if (has_large_whole_numbers(state.column, rows)) state.column.format.groups = true;
  const Annotations& seen = state.stats.annotations();
  if (state.request.kind || state.request.literal || state.column.missing == rows ||
      seen.quantities.count(number_forms) + seen.currencies.total() + seen.percents > 0)
    return false;
  if (!revise_as_codes(state, rows) && !revise_as_dates(state, rows)) return false;
  state.typed = false;
  return true;
}

}  // namespace sprat::table
