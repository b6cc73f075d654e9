// What one cell holds, taken by itself: a number, a date or a word.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sprat/read_options.h"
#include "table/rules.h"

namespace sprat::table {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}

constexpr bool equal_ignoring_case(std::string_view first, std::string_view second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](char a, char b) { return to_lower(a) == to_lower(b); });
}

/// Removes `prefix` from `text` if it is there. Inlined, a literal is compared without a call.
[[gnu::always_inline]] constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (text.size() < prefix.size() ||
      std::char_traits<char>::compare(text.data(), prefix.data(), prefix.size()) != 0)
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

constexpr std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// LF, CR and CRLF each count once.
constexpr std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  char previous = '\0';
  for (const char c : text) {
    count += c == '\r' || (c == '\n' && previous != '\r');
    previous = c;
  }
  return count;
}

/// Removes the first line from `text`, and returns it without its line end.
constexpr std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_line_end));
  text.remove_prefix(line.size());
  take_prefix(text, "\r");
  take_prefix(text, "\n");
  return line;
}

inline constexpr std::string_view utf8_bom = "\xef\xbb\xbf";

enum class Form : std::uint8_t {
  missing,
  whole,           ///< 12, 1 234, 1e3: the same number with either decimal mark.
  code,            ///< 007, 32E0134, +390112345678, or more digits than a double holds.
  point,           ///< 1.5, 1,234.5: a number only with a decimal point.
  comma,           ///< 1,5, 1.234,5: a number only with a decimal comma.
  point_or_group,  ///< 1.234
  comma_or_group,  ///< 1,234
  boolean,
  date,         ///< 2025-04-03: the same in either order.
  time,         ///< 09:30, with no date.
  day_first,    ///< 13/04/2025
  month_first,  ///< 04/13/2025
  either_date,  ///< 03/04/2025
  word,
};

inline constexpr std::size_t form_count = static_cast<std::size_t>(Form::word) + 1;

/// A set of forms.
class Forms {
 public:
  constexpr Forms(std::initializer_list<Form> forms) {
    for (const Form form : forms) bits_ |= 1U << static_cast<unsigned>(form);
  }

  constexpr bool contains(Form form) const {
    return (bits_ >> static_cast<unsigned>(form) & 1U) != 0;
  }
  constexpr Forms operator|(Forms other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  unsigned bits_ = 0;
};

inline constexpr Forms fraction_forms = {Form::point, Form::comma, Form::point_or_group,
                                         Form::comma_or_group};
inline constexpr Forms number_forms = fraction_forms | Forms{Form::whole, Form::code};
inline constexpr Forms date_forms = {Form::date, Form::time, Form::day_first, Form::month_first,
                                     Form::either_date};

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

struct Cell {
  Form form = Form::missing;
  double value = no_value;  ///< Of a boolean, or of a number with the decimal mark asked for.
  std::string_view unit;
  std::optional<int> offset;  ///< Of a time from UTC, in seconds.
  bool short_year = false;
  bool digitless = false;  ///< Of a word.
};

/// Every whole number of this many digits is exact in a double.
inline constexpr std::size_t exact_digits = 15;

/// How a number without separators or units is written.
struct Spelling {
  std::size_t whole = 0;   ///< Digits before the decimal mark.
  std::size_t places = 0;  ///< Digits after it.
  bool negative = false;
  bool leading_zero = false;
  bool marked = false;
  bool exponent = false;
};

constexpr Form form_of(const Spelling& number, char decimal) {
  if (!number.marked) {
    const bool code = (number.whole > 1 && number.leading_zero) || number.whole > exact_digits;
    return code && !number.negative && !number.exponent ? Form::code : Form::whole;
  }
  if (number.places == 3 && number.whole >= 1 && number.whole <= 3 && !number.leading_zero &&
      !number.exponent) {
    return decimal == '.' ? Form::point_or_group : Form::comma_or_group;
  }
  return decimal == '.' ? Form::point : Form::comma;
}

/// Without white space, no-break spaces and the zero bytes that fixed-width exports leave.
std::string_view trim_cell(std::string_view text);

/// With full-width forms and the typographic minus turned into ASCII.
std::string narrowed(std::string_view text);

/// "true" or "false" in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

/// The spellings of a missing value.
class MissingValues {
 public:
  explicit MissingValues(const ReadOptions& options);

  /// `text` is trimmed.
  bool contains(std::string_view text) const;
  /// Whether one of them, such as -999, could be taken for a number.
  bool has_numbers() const { return has_numbers_; }
  /// The values of those that are plain numbers.
  std::vector<double> numbers() const;
  const std::vector<std::string>& spellings() const { return spellings_; }

 private:
  std::vector<std::string> spellings_;
  std::bitset<256> first_bytes_;
  std::size_t longest_ = 0;
  bool has_numbers_ = false;
};

/// `text` is trimmed. The form does not depend on `decimal`; the value does. A file's layout is
/// found by the first rules, to which `Jan-20` is a word and so may be a name.
Cell classify(std::string_view text, char decimal, const MissingValues& missing,
              Rules rules = {.version = 1});
/// The same for what can only be a number, or else a word.
Cell classify_number(std::string_view text, char decimal);

/// The nearest double to `-12`, `3.25` or `1e-9`, if it is finite and there is nothing else.
std::optional<double> parse_plain_number(std::string_view text, char decimal);

struct Amount {
  double value = 0;
  std::string_view unit;  ///< "%", a currency sign, or empty.
};

/// One cell as a finite number, with `decimal` ('.' or ',') as its decimal mark. It may have
/// padding, thousands separators, a percent or currency sign, an accountant's parentheses and
/// full-width digits. The number is kept as written, so "12%" is 12. Booleans are not numbers.
std::optional<Amount> parse_amount(std::string_view text, char decimal);

/// The value of `parse_amount`.
std::optional<double> parse_number(std::string_view text, char decimal);

inline constexpr double seconds_per_day = 86'400;

/// A trimmed cell as seconds since 1970, or since midnight for a time of day alone. A time with
/// an offset is converted to UTC. `order` applies only to dates such as 03/04/2025.
std::optional<double> parse_date(std::string_view text, DateOrder order);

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

}  // namespace sprat::table
