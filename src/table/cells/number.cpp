#include "table/values.h"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>
#include <string>

namespace sprat::table {
namespace {

constexpr auto unit_signs = std::to_array<std::string_view>(
    {"%", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "R$", "US$", "元"});

/// Besides the point or comma that is not the decimal mark: spaces of four widths, and the
/// Swiss apostrophe.
constexpr auto group_marks =
    std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"});

std::string_view take_unit(std::string_view& text) {
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return {};
  for (const std::string_view unit : unit_signs) {
    if (text.front() != unit.front() && text.back() != unit.back()) continue;
    if (take_prefix(text, unit) || take_suffix(text, unit)) {
      text = trim_cell(text);
      return unit;
    }
  }
  return {};
}

/// -1, 1, or 0 if there is no sign.
int take_sign(std::string_view& text) {
  if (take_prefix(text, "-")) return -1;
  return take_prefix(text, "+") ? 1 : 0;
}

/// `text` without its thousands separators, if they are all alike and stand where they should:
/// after every three digits, or as in India, where all groups but the last have two.
std::optional<std::string> ungrouped(std::string_view text, char decimal) {
  std::string result(take_digits(text));
  std::string_view mark = decimal == '.' ? "," : ".";
  for (const std::string_view other : group_marks) {
    if (!text.empty() && text[0] == other[0] && text.starts_with(other)) mark = other;
  }
  if (!text.starts_with(mark)) return result += text;

  const std::size_t lead = result.size();
  if (lead < 1 || lead > 3 || result[0] == '0') return std::nullopt;
  std::size_t inner = 0;
  while (take_prefix(text, mark)) {
    const std::string_view group = take_digits(text);
    result += group;
    if (!text.starts_with(mark)) {
      if (group.size() != 3) return std::nullopt;
    } else {
      const bool indian = group.size() == 2 && lead <= 2 && mark == ",";
      if ((group.size() != 3 && !indian) || (inner != 0 && inner != group.size())) {
        return std::nullopt;
      }
      inner = group.size();
    }
  }
  if (!text.empty() && text.front() != decimal) return std::nullopt;
  return result += text;
}

}  // namespace

std::optional<double> parse_plain_number(std::string_view text, char decimal) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const char* end = text.data() + text.size();
  double value = 0;
  const auto result = fast_float::from_chars_advanced(text.data(), end, value, options);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<Amount> parse_amount(std::string_view text, char decimal) {
  text = trim_cell(text);
  if (const auto plain = parse_plain_number(text, decimal)) return Amount{*plain};
  constexpr std::size_t longest = 100;
  if (text.empty() || text.size() > longest) return std::nullopt;
  if (is_letter(text.back()) ||
      (is_letter(text.front()) && text.find('$') == std::string_view::npos))
    return std::nullopt;

  const std::string ascii = narrowed(text);
  text = ascii;
  int sign = take_sign(text);
  std::string_view unit = take_unit(text);
  if (sign == 0 && text.starts_with('(') && take_suffix(text, ")")) {
    text = trim_cell(text.substr(1));
    sign = -1;
    if (unit.empty()) unit = take_unit(text);
  }
  if (sign == 0) sign = take_sign(text);
  // Accounting systems put the minus last. In "12,-" it stands for no cents.
  if (sign == 0 && text.size() > 1 && is_digit(text[text.size() - 2]) && take_suffix(text, "-"))
    sign = -1;
  if (text.starts_with('-')) return std::nullopt;

  const std::optional<std::string> digits = ungrouped(text, decimal);
  const std::optional<double> value = digits ? parse_plain_number(*digits, decimal) : std::nullopt;
  if (!value) return std::nullopt;
  return Amount{sign < 0 ? -*value : *value, unit};
}

std::optional<double> parse_number(std::string_view text, char decimal) {
  const std::optional<Amount> amount = parse_amount(text, decimal);
  return amount ? std::optional(amount->value) : std::nullopt;
}

}  // namespace sprat::table
