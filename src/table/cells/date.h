// Dates and times, as they are written.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "sprat/read_options.h"
#include "table/table.h"

namespace sprat::table {

struct DateSyntax {
  DateOrder order = DateOrder::day_first;  ///< Of dates such as 03/04/2025.
  int last_year = posix_last_year;         ///< That two digits can stand for.
  bool extended = true;                    ///< `Rules::reads_annotations`.
};

struct Moment {
  double clock = 0;           ///< Seconds since 1970, or since midnight, on its own clock.
  std::optional<int> offset;  ///< Seconds east of Greenwich, if it says.
  bool short_year = false;    ///< Its year has two digits.
};

/// `text` is trimmed.
std::optional<Moment> parse_moment(std::string_view text, const DateSyntax& syntax);

/// A date that is written as one whole number, as seconds since 1970. `pattern` is such as
/// "ddmmyy", or empty for 202403, 20240305 and 20240305143000.
std::optional<double> parse_digit_date(double number, std::string_view pattern,
                                       int last_year = posix_last_year);

/// For a cell that `parse_moment` accepts: whether it has no date.
inline bool is_time_of_day(std::string_view text) {
  return std::ranges::count(text.substr(0, 3), ':') > 0;
}

/// A time with an offset, on the clock of a column whose `CellFormat::utc_offset` is `usual`. A
/// local time stays as it is, unless the column is in UTC. One in UTC says nothing of its place.
constexpr double on_clock(double clock, int offset, std::optional<int> usual) {
  if (!usual || (offset != 0 && *usual != 0)) return clock;
  return clock - offset + *usual;
}

}  // namespace sprat::table
