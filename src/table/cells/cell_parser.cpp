#include "table/cells/cell_parser.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "table/cells/date.h"
#include "table/cells/quantity.h"
#include "table/cells/units.h"

namespace sprat::table {
namespace {

/// `parse(mark)` with the mark that the plan gives for `text`, and if it allows, with the other.
std::optional<double> with_marks(std::string_view text, const ColumnPlan& plan, const auto& parse) {
  const bool comma = plan.point_mark != plan.comma_mark && text.find(',') != std::string_view::npos;
  const char mark = comma ? plan.comma_mark : plan.point_mark;
  const std::optional<double> value = parse(mark);
  return value || !plan.either_mark ? value : parse(mark == '.' ? ',' : '.');
}

/// What turns a quantity into a number of the column's unit.
std::optional<double> factor_for(const Quantity& quantity, const CellFormat& format) {
  if (quantity.unit.empty()) return 1;
  const bool multiplies =
      format.multipliers || (!quantity.currency.empty() && quantity.unit != "Cr");
  if (format.unit.empty() && !multiplies) return std::nullopt;
  return unit_factor(quantity.unit, format.unit);
}

/// A date that a spreadsheet or a database has written as a number: 45356.5, 202403 or 20240305.0.
std::optional<double> read_numeric_date(std::string_view text, const CellFormat& format) {
  std::optional<double> number = parse_number(text, '.');
  if (!number) number = parse_number(text, ',');
  if (!number) return std::nullopt;
  if (const auto date = parse_digit_date(*number, format.digit_pattern, format.last_year))
    return date;
  constexpr double serial_of_1970 = 25'569;
  constexpr double serial_of_2100 = 73'051;
  if (*number < 1e4 || *number >= serial_of_2100 || take_digits(text).size() != 5)
    return std::nullopt;
  return std::round((*number - serial_of_1970) * seconds_per_day);
}

std::optional<double> read_date(std::string_view text, const ColumnState& state) {
  const CellFormat& format = state.column.format;
  // Among dates, 09:30 would be a morning in 1970.
  if (is_time_of_day(text) != format.times_only) return std::nullopt;
  DateSyntax syntax = {format.date_order, format.last_year, state.rules.reads_annotations()};
  std::optional<Moment> moment = parse_moment(text, syntax);
  if (!moment && state.plan.either_order) {
    syntax.order =
        syntax.order == DateOrder::day_first ? DateOrder::month_first : DateOrder::day_first;
    moment = parse_moment(text, syntax);
  }
  if (!moment) return syntax.extended ? read_numeric_date(text, format) : std::nullopt;
  return moment->offset ? on_clock(moment->clock, *moment->offset, format.utc_offset)
                        : moment->clock;
}

}  // namespace

std::optional<double> read_number(std::string_view text, const ColumnState& state) {
  const std::optional<double> plain =
      with_marks(text, state.plan, [&](char mark) { return parse_number(text, mark); });
  if (plain || !state.rules.reads_annotations()) return plain;
  const CellFormat& format = state.column.format;
  if (format.dash_is_zero && is_dash(text)) return 0;
  const std::optional<Quantity> quantity = split_quantity(text);
  const std::optional<double> factor = quantity ? factor_for(*quantity, format) : std::nullopt;
  if (!factor) return std::nullopt;
  const std::optional<double> value =
      with_marks(text, state.plan, [&](char mark) { return quantity->value(mark); });
  return value && std::isfinite(*value * *factor) ? std::optional(*value * *factor) : std::nullopt;
}

std::optional<double> read_value(std::string_view text, const ColumnState& state) {
  if (state.column.kind == ColumnKind::date) return read_date(text, state);
  if (state.plan.booleans) {
    if (const std::optional<bool> truth = parse_boolean(text)) return *truth ? 1 : 0;
  }
  return read_number(text, state);
}

std::optional<double> read_plain_cell(std::string_view text, ColumnKind kind,
                                      const CellFormat& format, Rules rules) {
  if (kind == ColumnKind::number) {
    if (const std::optional<bool> truth = parse_boolean(text)) return *truth ? 1 : 0;
    if (format.decimal != '.' || format.unmarked) return std::nullopt;
    return parse_plain_number(text, '.');
  }
  std::string_view rest = text;
  if (take_digits(rest).size() != 4 || !rest.starts_with('-') || format.times_only ||
      !rules.keeps_local_time())
    return std::nullopt;
  const std::optional<Moment> moment =
      parse_moment(text, {format.date_order, format.last_year, true});
  if (!moment) return std::nullopt;
  return moment->offset ? on_clock(moment->clock, *moment->offset, format.utc_offset)
                        : moment->clock;
}

}  // namespace sprat::table
