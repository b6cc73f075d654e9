#include "features/spelling.h"

#include <fmt/core.h>

#include <cmath>

#include "table/values.h"

namespace sprat::features {

std::string spelling_key(const std::string& text, char decimal) {
  if (const auto truth = table::parse_boolean(text)) return *truth ? "1" : "0";
  const bool padded = text.size() > 1 && text[0] == '0' && table::is_digit(text[1]);
  const auto number = padded ? std::nullopt : table::parse_plain_number(text, decimal);
  return number && std::abs(*number) < 1e15 ? fmt::format("{}", *number + 0.0) : text;
}

}  // namespace sprat::features
