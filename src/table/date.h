// Dates and times, in the Gregorian calendar and without leap seconds.
#pragma once

#include <optional>
#include <string_view>

#include "sprat/read_options.h"

namespace sprat {

/// A trimmed cell as seconds since 1970, or since midnight for a time of day alone. A time with
/// an offset is converted to UTC. `order` applies only to dates such as 03/04/2025.
std::optional<double> parse_date(std::string_view text, DateOrder order);

/// For a cell that `parse_date` accepts: whether it has no date.
inline bool is_time_of_day(std::string_view text) {
  return text.substr(0, 3).find(':') != std::string_view::npos;
}

struct CivilTime {
  int year = 1970;
  int month = 1;        ///< 1 to 12.
  int day = 1;          ///< 1 to 31.
  int weekday = 3;      ///< 0 for Monday to 6 for Sunday.
  int day_of_year = 1;  ///< 1 to 366.
  double second_of_day = 0;
};

/// The first second of the year 0 and the last of 9999.
inline constexpr double earliest_time = -62'167'219'200;
inline constexpr double latest_time = 253'402'300'799;

/// Times beyond those, and NaN, are moved to an end of that range.
CivilTime civil_time(double seconds_since_1970);

}  // namespace sprat
