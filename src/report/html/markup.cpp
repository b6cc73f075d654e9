#include "report/html/markup.h"

#include <fmt/core.h>

#include "base/text.h"

namespace sprat::report {
namespace {

/// The code point at the start of valid UTF-8, if it takes three bytes. Otherwise 0.
unsigned three_byte_point(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if ((byte(0) & 0xf0) != 0xe0) return 0;
  return (byte(0) & 0xfU) << 12 | (byte(1) & 0x3fU) << 6 | (byte(2) & 0x3fU);
}

/// Direction overrides and isolates, and the two characters that XML forbids.
bool is_disruptive(unsigned point) {
  return (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069) ||
         point >= 0xfffe;
}

}  // namespace

std::string_view tone_class(Tone tone) {
  return tone == Tone::critical ? "critical" : tone == Tone::warning ? "warning" : "info";
}

std::string escaped(std::string_view text) {
  const std::string valid = printable(text);
  std::string result;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const unsigned point = three_byte_point(std::string_view(valid).substr(at));
    if (is_disruptive(point)) {
      result += fmt::format("\\u{:04x}", point);
      at += 2;
      continue;
    }
    switch (valid[at]) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += valid[at];
    }
  }
  return result;
}

std::string escaped_lines(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
    result += escaped(text.substr(0, end));
    result += text[end];
    text.remove_prefix(end + 1);
  }
  return result + escaped(text);
}

}  // namespace sprat::report
