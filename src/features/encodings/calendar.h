// The parts of a date, as a formula.
#pragma once

#include "features/encodings/formula.h"
#include "sprat/names.h"
#include "table/values.h"

namespace sprat::features {

enum class DatePart { whole, day_of_year, day_of_month, weekday, time_of_day };

using table::seconds_per_day;

/// Of seconds since 1970. `DatePart::whole` leaves any number as it is. The calendar is Howard
/// Hinnant's `civil_from_days`, in which a year starts in March and an era has 400 years. No whole
/// number that is divided is negative, so every runtime rounds alike.
template <typename Real>
Real date_part(const Real& date, DatePart part) {
  if (part == DatePart::whole) return date;
  const Real seconds = clip(date, table::earliest_time, table::latest_time);
  const Real exact = seconds / seconds_per_day;
  const auto truncated = cast<std::int64_t>(exact);
  const auto since_1970 = truncated - cast<std::int64_t>(exact < cast<double>(truncated));
  if (part == DatePart::time_of_day) return seconds - cast<double>(since_1970) * seconds_per_day;

  const auto days = since_1970 + static_cast<std::int64_t>(-table::earliest_time / seconds_per_day);
  if (part == DatePart::weekday) return cast<double>((days + 5) % 7);  // Day 0 was a Saturday.

  constexpr std::int64_t era = 146'097;
  const auto of_era = (days + (era - 60)) % era;
  const auto year = (of_era - of_era / 1460 + of_era / 36'524 - of_era / (era - 1)) / 365;
  const auto since_march = of_era - (year * 365 + year / 4 - year / 100);
  const auto month = (since_march * 5 + 2) / 153;
  if (part == DatePart::day_of_month) return cast<double>(since_march - (month * 153 + 2) / 5 + 1);
  const auto first_of_march =
      60 + where(year % 100 == 0, cast<std::int64_t>(year == 0), cast<std::int64_t>(year % 4 == 0));
  return cast<double>(since_march + where(month < 10, first_of_march, -305));
}

}  // namespace sprat::features

template <>
inline constexpr auto sprat::names_of<sprat::features::DatePart> = std::to_array<std::string_view>(
    {"whole", "day_of_year", "day_of_month", "weekday", "time_of_day"});
