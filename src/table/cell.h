// What one cell could be, taken by itself.
#pragma once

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

namespace sprat {

enum class Form : std::uint8_t {
  missing,
  whole,           ///< 12, 1 234, 1e3: the same number with either decimal mark.
  code,            ///< 007, or more digits than a double holds.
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

inline constexpr Forms marked_forms = {Form::point, Form::comma, Form::point_or_group,
                                       Form::comma_or_group};
inline constexpr Forms number_forms = marked_forms | Forms{Form::whole, Form::code};
inline constexpr Forms date_forms = {Form::date, Form::time, Form::day_first, Form::month_first,
                                     Form::either_date};

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

struct Cell {
  Form form = Form::missing;
  double value = no_value;  ///< Of a boolean, or of a number with the decimal mark asked for.
  std::string_view unit;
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

/// `text` is trimmed. The form does not depend on `decimal`; the value does.
Cell classify(std::string_view text, char decimal, const MissingValues& missing);

}  // namespace sprat
