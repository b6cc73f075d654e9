#include "table/cells/quantity.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "table/cells/units.h"
#include "table/values.h"

namespace sprat::table {
namespace {

using Bound = Quantity::Bound;
using BoundWord = std::pair<std::string_view, Bound>;

constexpr auto bounds_before = std::to_array<BoundWord>({
    {"=<", Bound::inclusive},       {"=>", Bound::inclusive},     {"<=", Bound::inclusive},
    {">=", Bound::inclusive},       {"≤", Bound::inclusive},      {"≥", Bound::inclusive},
    {"≦", Bound::inclusive},        {"≧", Bound::inclusive},      {"~", Bound::inclusive},
    {"≈", Bound::inclusive},        {"up to ", Bound::inclusive}, {"at least ", Bound::inclusive},
    {"at most ", Bound::inclusive}, {"<", Bound::below},          {"less than ", Bound::below},
    {"under ", Bound::below},       {"below ", Bound::below},     {">", Bound::above},
    {"more than ", Bound::above},   {"over ", Bound::above},      {"above ", Bound::above},
});

constexpr auto bounds_after = std::to_array<BoundWord>({
    {"+", Bound::above},
    {" or more", Bound::inclusive},
    {" or less", Bound::inclusive},
    {" or older", Bound::inclusive},
    {" and over", Bound::inclusive},
    {" and above", Bound::inclusive},
    {" and under", Bound::inclusive},
    {"以上", Bound::inclusive},
    {"以下", Bound::inclusive},
});

void take_bound(std::string_view& text, bool leading, Bound& bound) {
  const char edge = leading ? text.front() : text.back();
  if (is_digit(edge) || (is_letter(edge) && text.find(' ') == std::string_view::npos)) return;
  const std::span<const BoundWord> words =
      leading ? std::span<const BoundWord>(bounds_before) : bounds_after;
  for (const auto& [word, meaning] : words) {
    if (text.size() <= word.size()) continue;
    const std::size_t rest = text.size() - word.size();
    if (!equal_ignoring_case(text.substr(leading ? 0 : rest, word.size()), word)) continue;
    text = trim_cell(text.substr(leading ? word.size() : 0, rest));
    bound = meaning;
    return;
  }
}

/// "mm", "sq. ft", "L/100km", "/month", "m2" and "°C", but not the "th" of "5th" or the "E7" of
/// "3E7".
bool may_be_unit(std::string_view text) {
  constexpr std::size_t longest = 16;
  if (text.ends_with("m2") || text.ends_with("m3") || text.ends_with("ft2")) text.remove_suffix(1);
  if (text == "\"" || text == "\"\"") return true;  // Inches. A quoted field doubles the sign.
  const bool ratio = is_letter(text.back()) && text.find('/') != std::string_view::npos;
  const auto is_script = [](char c) { return is_letter(c) || (c & 0x80) != 0; };
  const auto fits = [&](char c) {
    return is_script(c) || c == '/' || c == '.' || c == ' ' || (ratio && (is_digit(c) || c == '^'));
  };
  const auto spells = [&](std::string_view ending) { return equal_ignoring_case(text, ending); };
  return text.size() <= longest && (is_script(text[0]) || text[0] == '/') &&
         std::ranges::all_of(text, fits) && std::ranges::count(text, ' ') <= 1 &&
         std::ranges::none_of(std::array{"st", "nd", "rd", "th", "am", "pm"}, spells);
}

/// A quick way out for most codes: "C12", "AB-12" and "3a1f", but not "USD12", "<1e5" or "12m2".
bool is_plain_code(std::string_view text) {
  const std::string_view letters(text.begin(), std::ranges::find_if_not(text, is_letter));
  text.remove_prefix(letters.size());
  if (!letters.empty()) {
    take_prefix(text, "-");
    return !take_digits(text).empty() && (letters.size() == 1 || currency_name(letters).empty());
  }
  const bool digits = !take_digits(text).empty();
  const std::string_view middle(text.begin(), std::ranges::find_if_not(text, is_letter));
  text.remove_prefix(middle.size());
  return digits && !middle.empty() && !take_digits(text).empty() && !text.empty() &&
         is_letter(text.front());
}

/// The end of the digits, and of the marks between them, that start at `at`.
std::size_t end_of_digits(std::string_view text, std::size_t at) {
  std::size_t end = at;
  for (std::string_view rest = text.substr(at); !take_digits(rest).empty();) {
    end = text.size() - rest.size();
    for (const std::string_view mark : {".", ",", " ", "'", "\u00a0", "\u202f", "\u2009", "’"}) {
      if (take_prefix(rest, mark)) break;
    }
  }
  return end;
}

}  // namespace

std::optional<double> Quantity::value(char decimal) const {
  const std::optional<double> written = parse_number(number, decimal);
  if (!written || (bound != Bound::below && bound != Bound::above)) return written;
  const std::string_view text = number;
  const std::size_t end = std::min(text.find_first_of("eE%"), text.size());
  std::string step;  // "0.01" for "1,234.56".
  for (const char c : text.substr(0, end)) {
    if (is_digit(c) || c == decimal) step += c == decimal ? c : '0';
  }
  step.back() = '1';
  const double half = parse_number(step.append(text.substr(end)), decimal).value_or(0) / 2;
  return bound == Bound::below ? *written - half : *written + half;
}

bool is_dash(std::string_view text) { return text == "-" || text == "–" || text == "—"; }

std::optional<Quantity> split_quantity(std::string_view text) {
  constexpr std::size_t longest = 48;
  // Most words end here. A full-width digit starts with 0xef, and a long dash with 0xe2.
  const auto may_count = [](char c) { return is_digit(c) || c == '\xef'; };
  const auto may_be_dash = [](char c) { return c == '-' || c == '\xe2'; };
  if (text.empty() || text.size() > longest ||
      !(std::ranges::any_of(text, may_count) || may_be_dash(text[0]) || text.ends_with('-') ||
        text.ends_with("–") || text.ends_with("—")))
    return std::nullopt;
  if (is_plain_code(text)) return std::nullopt;
  const std::string ascii = narrowed(text);
  text = ascii;

  Quantity result;
  take_bound(text, true, result.bound);
  if (result.bound == Bound::none) take_bound(text, false, result.bound);
  const auto take_minus = [&] {
    const bool bracketed = text.starts_with('(') && text.ends_with(')');
    if (bracketed) text = trim_cell(text.substr(1, text.size() - 2));
    return bracketed || take_prefix(text, "-") || take_prefix(text, "–");
  };
  result.currency = take_trailing_currency(text);
  bool negative = !is_dash(text) && take_minus();
  if (result.currency.empty()) result.currency = take_leading_currency(text);
  if (result.currency.empty()) result.currency = take_trailing_currency(text);
  if (is_dash(text) && !result.currency.empty())
    return Quantity{.number = "0", .currency = result.currency, .dash = true};
  if (!negative && !take_prefix(text, "+")) negative = take_minus();

  const auto first = static_cast<std::size_t>(std::ranges::find_if(text, is_digit) - text.begin());
  if (first == text.size()) return std::nullopt;
  const std::size_t start = first - (first == 1 && text[0] == '.');
  const std::size_t end = end_of_digits(text, first);
  const std::string_view digits = text.substr(start, end - start);
  std::string_view unit = text.substr(end);
  if (start > 0) {  // "kg 12", but not "Room 12".
    if (!unit.empty() || text[start - 1] != ' ' || start < 3) return std::nullopt;
    unit = text.substr(0, start);
    if (!is_measure(unit_name(trim_cell(unit)))) return std::nullopt;
  }
  // No cents.
  if (unit == ",-" || unit == ".-" || unit == ",–" || unit == ".–" || unit == "/-") unit = {};
  if (result.bound == Bound::none && take_prefix(unit, "+")) result.bound = Bound::above;
  result.spaced = trim_cell(unit).size() < unit.size();
  unit = trim_cell(unit);
  // "007A" and "CAD001" are codes.
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]) && !result.spaced)
    return std::nullopt;

  result.number = negative ? "-" : "";
  result.number += digits;
  if (unit == "%" || parse_plain_number(text, '.')) {  // The latter may have an exponent.
    result.number += unit;
  } else if (!unit.empty()) {
    if (!may_be_unit(unit)) return std::nullopt;
    result.unit = unit_name(unit);
  }
  return result;
}

}  // namespace sprat::table
