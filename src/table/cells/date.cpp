#include "table/cells/date.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "table/values.h"

namespace sprat::table {
namespace {

namespace chrono = std::chrono;

constexpr auto month_names =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto weekday_names = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

struct Digits {
  int value = 0;
  std::size_t count = 0;

  bool is_short() const { return count == 1 || count == 2; }
};

Digits take_integer(std::string_view& text, std::size_t most = 9) {
  Digits digits;
  for (; digits.count < most && !text.empty() && is_digit(text.front()); ++digits.count) {
    digits.value = digits.value * 10 + (text.front() - '0');
    text.remove_prefix(1);
  }
  return digits;
}

/// Whether any of `characters` were removed.
bool skip_any(std::string_view& text, std::string_view characters) {
  const auto is_skipped = [&](char c) { return std::ranges::count(characters, c) > 0; };
  const std::size_t count = std::ranges::find_if_not(text, is_skipped) - text.begin();
  text.remove_prefix(count);
  return count > 0;
}

bool take_word(std::string_view& text, std::string_view word) {
  if (!equal_ignoring_case(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

/// The position from 1 of the name that is next, whole or cut to three letters or more; else 0.
template <std::size_t size>
int take_name(std::string_view& text, const std::array<std::string_view, size>& names) {
  const std::string_view word(text.begin(), std::find_if_not(text.begin(), text.end(), is_letter));
  for (std::size_t index = 0; index < size && word.size() >= 3; ++index) {
    if (equal_ignoring_case(word, names[index].substr(0, word.size()))) {
      text.remove_prefix(word.size());
      return static_cast<int>(index) + 1;
    }
  }
  return 0;
}

void skip_ordinal(std::string_view& text) {
  for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
    if (take_word(text, ending)) return;
  }
}

/// Takes the date that a cell starts with.
struct DateParser {
  const DateSyntax& syntax;
  bool short_year = false;

  std::optional<double> midnight(Digits year, int month, int day) {
    if ((year.count != 2 && year.count != 4) || month > 12 || day > 31) return std::nullopt;
    short_year = year.count == 2;
    if (short_year) year.value = syntax.last_year - (syntax.last_year - year.value) % 100;
    const auto date = chrono::year(year.value) / month / day;
    if (!date.ok()) return std::nullopt;
    return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * seconds_per_day;
  }

  /// "March 5th, 2024", "Mar 2024" and "Mar-24", after the month.
  std::optional<double> take_after_month(std::string_view& text, int month) {
    const bool joined = syntax.extended && (text.starts_with('-') || text.starts_with('/') ||
                                            take_prefix(text, "'") || take_prefix(text, " '"));
    skip_any(text, " .-/");
    const Digits next = take_integer(text);
    if (joined && next.count == 2 && text.empty()) return midnight(next, month, 1);
    if (next.count == 4) return midnight(next, month, 1);
    skip_ordinal(text);
    if (!next.is_short() || !skip_any(text, " ,-/")) return std::nullopt;
    return midnight(take_integer(text), month, next.value);
  }

  /// The Monday of "2024-W10", after the W. The first week is the one with 4 January.
  std::optional<double> take_week(std::string_view& text, Digits year) {
    const Digits week = take_integer(text);
    const std::optional<double> fourth = midnight(year, 1, 4);
    if (!fourth || week.count != 2 || week.value < 1 || week.value > 53) return std::nullopt;
    return *fourth + (7 * (week.value - 1) - civil_time(*fourth).weekday) * seconds_per_day;
  }

  /// "2024-03-05", "2024/3/5", "2024-Mar-05", "2024-03" and "2024年3月5日", after the year.
  std::optional<double> take_after_year(std::string_view& text, Digits year) {
    if (take_prefix(text, "年")) {
      const Digits month = take_integer(text);
      if (!take_prefix(text, "月")) return std::nullopt;
      if (text.empty()) return midnight(year, month.value, 1);
      const Digits day = take_integer(text);
      return take_prefix(text, "日") ? midnight(year, month.value, day.value) : std::nullopt;
    }
    if (syntax.extended && text.size() == 3 && take_prefix(text, "M"))
      return midnight(year, take_integer(text).value, 1);
    if (syntax.extended && take_prefix(text, "-W")) return take_week(text, year);
    if (syntax.extended && take_prefix(text, " ")) {
      const int month = take_name(text, month_names);
      return text.empty() ? midnight(year, month, 1) : std::nullopt;
    }
    const std::string_view mark = text.substr(0, 1);
    if (mark != "-" && mark != "/" && mark != ".") return std::nullopt;
    text.remove_prefix(1);
    const int named = take_name(text, month_names);
    const Digits month = named != 0 ? Digits{named, 2} : take_integer(text);
    if (text.empty() && month.count == 2 && mark != "." && year.value >= 1800 &&
        year.value < 2200) {
      return midnight(year, month.value, 1);
    }
    if (!month.is_short() || !take_prefix(text, mark)) return std::nullopt;
    const Digits day = take_integer(text);
    return day.is_short() ? midnight(year, month.value, day.value) : std::nullopt;
  }

  /// All of "2024Q1", "2024-Q1", "Q1 2024" or "03/2024", as its first day.
  std::optional<double> take_period(std::string_view& text) {
    std::string_view rest = text;
    const bool quarter_first = take_prefix(rest, "Q");
    Digits part = take_integer(rest);
    const bool slash = take_prefix(rest, "/");
    skip_any(rest, " -");
    const bool quarter_last = !quarter_first && take_prefix(rest, "Q");
    Digits year = take_integer(rest);
    if (quarter_last) std::swap(part, year);
    const bool quarter = quarter_first || quarter_last;
    if (!rest.empty() || year.count != 4 || year.value < 1900 || year.value >= 2100 ||
        !(quarter || slash) || !part.is_short() || part.value == 0)
      return std::nullopt;
    const auto date = midnight(year, quarter ? 3 * part.value - 2 : part.value, 1);
    if (date) text = rest;
    return date;
  }

  std::optional<double> take_date(std::string_view& text) {
    const DateOrder order = syntax.order;
    if (syntax.extended && (text.size() == 6 || text.size() == 7)) {
      if (const auto period = take_period(text)) return period;
    }
    if (take_name(text, weekday_names) != 0) skip_any(text, " ,.");
    if (const int month = take_name(text, month_names)) return take_after_month(text, month);

    const Digits first = take_integer(text, syntax.extended ? 8 : 9);
    if (first.count == 8) {
      return midnight({first.value / 10'000, 4}, first.value / 100 % 100, first.value % 100);
    }
    if (first.count == 4) return take_after_year(text, first);
    if (!first.is_short()) return std::nullopt;

    std::string_view named = text;
    skip_ordinal(named);
    skip_any(named, " .-/");
    if (const int month = take_name(named, month_names)) {
      text = named;
      skip_any(text, " .,-/");
      const Digits last = take_integer(text);
      return order == DateOrder::year_first && last.is_short() ? midnight(first, month, last.value)
                                                               : midnight(last, month, first.value);
    }

    const std::string_view mark = text.substr(0, 1);
    if (mark != "-" && mark != "/" && mark != ".") return std::nullopt;
    text.remove_prefix(1);
    const bool spaced = syntax.extended && mark == "." && take_prefix(text, " ");  // "5. 3. 2024"
    const Digits second = take_integer(text);
    if (!second.is_short() || !take_prefix(text, spaced ? ". " : mark)) return std::nullopt;
    const Digits year = take_integer(text);
    // "1.2.10" is a version and "1-2-10" a score.
    if (year.count == 2 && mark != "/" && first.count + second.count < 4) return std::nullopt;
    if (order == DateOrder::year_first) return midnight(first, second.value, year.value);
    return order == DateOrder::day_first ? midnight(year, second.value, first.value)
                                         : midnight(year, first.value, second.value);
  }
};

/// "9:05", "09:05:30.25" and "9:05 PM", as seconds since midnight.
std::optional<double> take_time(std::string_view& text) {
  Digits hour = take_integer(text);
  if (!hour.is_short() || !take_prefix(text, ":")) return std::nullopt;
  const Digits minute = take_integer(text);
  if (minute.count != 2 || minute.value > 59) return std::nullopt;
  double seconds = 0;
  if (take_prefix(text, ":")) {
    const Digits second = take_integer(text);
    if (second.count != 2 || second.value > 60) return std::nullopt;
    seconds = second.value;
    if (take_prefix(text, ".") || take_prefix(text, ",")) {
      const Digits fraction = take_integer(text);
      if (fraction.count == 0) return std::nullopt;
      seconds += fraction.value / std::pow(10.0, static_cast<double>(fraction.count));
    }
  }
  if (!skip_any(text, " ")) take_prefix(text, "\u202f");
  const bool afternoon = take_word(text, "pm");
  if (afternoon || take_word(text, "am")) {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  }
  seconds += hour.value * 3600 + minute.value * 60;
  return seconds <= seconds_per_day ? std::optional(seconds) : std::nullopt;
}

/// "1430" and "143059.25", as seconds since midnight.
std::optional<double> take_compact_time(std::string_view& text) {
  std::string_view rest = text;
  std::string spelled(take_digits(rest));
  if (spelled.size() != 4 && spelled.size() != 6) return std::nullopt;
  if (spelled.size() == 6) spelled.insert(4, ":");
  if (take_prefix(rest, ".")) spelled.append(".").append(take_digits(rest));
  std::string_view time = spelled.insert(2, ":");
  const std::optional<double> seconds = take_time(time);
  text = rest;
  return time.empty() ? seconds : std::nullopt;
}

/// "Z", "UTC", "+02:00", "-0500" or nothing. Returns whether it is valid.
bool take_offset(std::string_view& text, std::optional<int>& offset) {
  skip_any(text, " ");
  if (take_word(text, "z")) {
    offset = 0;
    return true;
  }
  if (take_word(text, "utc") || take_word(text, "gmt")) offset = 0;
  const bool west = take_prefix(text, "-");
  if (!west && !take_prefix(text, "+")) return true;
  const Digits hours = take_integer(text, 2);
  take_prefix(text, ":");
  const Digits minutes = take_integer(text, 2);
  offset = (hours.value * 3600 + minutes.value * 60) * (west ? -1 : 1);
  return hours.count > 0 && hours.value <= 14 && minutes.value <= 59;
}

/// "EST" and "CEST". Several zones share each, but the clock is local whichever it is.
bool is_zone_name(std::string_view text) {
  return (text.size() == 3 || text.size() == 4) && text.ends_with('T') &&
         std::ranges::all_of(text, is_upper);
}

/// "Tue Mar 5 2024 14:30:00" for C's "Tue Mar 5 14:30:00 2024". Empty for any other spelling.
std::string with_year_before_time(std::string_view text) {
  if (text.size() < 16 || !is_letter(text[0])) return {};
  const std::size_t year = text.rfind(' ');
  const std::size_t time = text.rfind(' ', text.find(':'));
  if (time >= year || text.size() - year != 5 || !is_digit(text[year + 1])) return {};
  return std::string(text.substr(0, time))
      .append(text.substr(year))
      .append(text, time, year - time);
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, const DateSyntax& syntax) {
  if (is_time_of_day(text)) {
    // No offset here: "09:00-11:00" is a span.
    const std::optional<double> time = take_time(text);
    return time && text.empty() ? std::optional(Moment{*time}) : std::nullopt;
  }
  const std::string reordered = syntax.extended ? with_year_before_time(text) : "";
  if (!reordered.empty()) text = reordered;
  const std::size_t size = text.size();
  DateParser parser = {syntax};
  const std::optional<double> date = parser.take_date(text);
  if (!date) return std::nullopt;
  Moment moment = {.clock = *date, .short_year = parser.short_year};
  if (text.empty()) return moment;

  const bool parted = take_prefix(text, "T") || skip_any(text, " ,") ||
                      (syntax.extended && (take_prefix(text, ":") || take_prefix(text, "_"))) ||
                      (syntax.extended && size == 15 && text.size() == 7 && take_prefix(text, "-"));
  if (syntax.extended) take_prefix(text, "at ");
  const bool compact = syntax.extended && !is_time_of_day(text);
  if (!parted && !(compact && size == 8 + text.size() && is_digit(text[0]))) return std::nullopt;
  const std::optional<double> time = compact ? take_compact_time(text) : take_time(text);
  if (!time || !take_offset(text, moment.offset)) return std::nullopt;
  moment.clock += *time;
  if (!text.empty() && !(syntax.extended && is_zone_name(text))) return std::nullopt;
  return moment;
}

std::optional<double> parse_digit_date(double number, std::string_view pattern, int last_year) {
  if (number < 1 || number >= 1e14 || number != std::floor(number)) return std::nullopt;
  std::string digits = std::to_string(static_cast<std::int64_t>(number));
  if (pattern.empty()) {
    if (digits.size() == 6) digits.insert(4, "-");
  } else {
    if (digits.size() > pattern.size()) return std::nullopt;
    digits.insert(0, pattern.size() - digits.size(), '0');
    const auto part = [&](char letter) {
      return digits.substr(std::min(pattern.find(letter), pattern.size()),
                           static_cast<std::size_t>(std::ranges::count(pattern, letter)));
    };
    digits = part('d') + '/' + part('m') + '/' + part('y');
  }
  const std::optional<Moment> moment = parse_moment(digits, {.last_year = last_year});
  return moment ? std::optional(moment->clock) : std::nullopt;
}

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  const std::optional<Moment> moment = parse_moment(text, {order});
  return moment ? std::optional(moment->clock - moment->offset.value_or(0)) : std::nullopt;
}

CivilTime civil_time(double seconds_since_1970) {
  const double seconds = std::fmin(std::fmax(seconds_since_1970, earliest_time), latest_time);
  const double days = std::floor(seconds / seconds_per_day);
  const chrono::sys_days today{chrono::days(static_cast<int>(days))};
  const chrono::year_month_day date(today);
  const chrono::sys_days new_year = date.year() / 1 / 1;
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .weekday = static_cast<int>(chrono::weekday(today).iso_encoding()) - 1,
          .day_of_year = static_cast<int>((today - new_year).count()) + 1,
          .second_of_day = seconds - days * seconds_per_day};
}

}  // namespace sprat::table
