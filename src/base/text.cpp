#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace sprat {

std::size_t utf8_sequence_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (std::size_t at = 2; at < length; ++at) {
    if ((byte(at) & 0xc0) != 0x80) return 0;
  }
  return length;
}

std::uint32_t code_point(std::string_view sequence) {
  std::uint32_t code = static_cast<unsigned char>(sequence[0]);
  if (sequence.size() > 1) code &= 0x7fU >> sequence.size();
  for (const char next : sequence.substr(1))
    code = (code << 6) | (static_cast<unsigned char>(next) & 0x3fU);
  return code;
}

void append_utf8(char32_t c, std::string& out) {
  const int later = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  out += static_cast<char>((later == 0 ? 0 : 0xff80 >> later) | c >> 6 * later);
  for (int shift = 6 * (later - 1); shift >= 0; shift -= 6)
    out += static_cast<char>(0x80 | (c >> shift & 0x3f));
}

namespace {

/// C0 and C1 controls, the separators of lines and paragraphs, and Unicode's Bidi_Control, which
/// reorders the text around it.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

std::string escape_controls(std::string_view text, bool keeps_layout) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = utf8_sequence_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    const std::uint32_t code = code_point(character);
    if ((length > 0 && !is_control(code)) || (keeps_layout && (code == '\n' || code == '\t'))) {
      result += character;
    } else if (code == '\n' || code == '\r' || code == '\t') {
      result += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (length == 0 || code < 0x20 || (code == 0x7f && !keeps_layout)) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, false); }

std::string printable_lines(std::string_view text) { return escape_controls(text, true); }

std::string quote(std::string_view text) {
  std::size_t end = 0;
  for (int characters = 0; characters < 60 && end < text.size(); ++characters) {
    end += std::max<std::size_t>(utf8_sequence_length(text.substr(end)), 1);
  }
  return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string quote_list(std::span<const std::string> items, std::size_t limit) {
  const std::size_t shown = std::min(items.size(), limit);
  std::string result;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) result += i + 1 == items.size() ? translated(" and ") : translated(", ");
    result += quote(items[i]);
  }
  if (shown < items.size()) result += tr(" and {} more", grouped(items.size() - shown));
  return result;
}

std::string comma_list(std::span<const std::string> items) {
  return fmt::format("{}", fmt::join(items, translated(", ")));
}

std::string without_full_stop(std::string_view sentence) {
  const std::string_view stop = sentence.ends_with('.') ? "." : translated(".");
  if (sentence.ends_with(stop)) sentence.remove_suffix(stop.size());
  return std::string(sentence);
}

std::string grouped(std::uint64_t value) {
  std::string digits = std::to_string(value);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural) {
  const std::string key = fmt::format("{{}} {}", singular);
  if (const std::string_view form = translated(key); form != key)
    return fmt::format(fmt::runtime(form), grouped(count));
  if (count == 1) return fmt::format("1 {}", singular);
  if (plural.empty()) return fmt::format("{} {}s", grouped(count), singular);
  return fmt::format("{} {}", grouped(count), plural);
}

std::string byte_size(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && bytes < 10 ? 1 : 0, units[unit]);
}

std::string duration(double seconds) {
  if (seconds < 0.001) return tr("{:.0f} µs", seconds * 1e6);
  if (seconds < 0.01) return tr("{:.1f} ms", seconds * 1e3);
  if (seconds < 1) return tr("{:.0f} ms", seconds * 1e3);
  if (seconds < 10) return tr("{:.1f} s", seconds);
  const double whole = std::round(seconds);
  if (whole < 60) return tr("{:.0f} s", whole);
  const double minutes = std::floor(whole / 60);
  if (minutes < 60) return tr("{:.0f} min {:.0f} s", minutes, std::fmod(whole, 60));
  return tr("{:.0f} h {:.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::optional<double> leading_number(std::string_view text) {
  text = trim(text);
  std::uint64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return {};
  return static_cast<double>(value);
}

}  // namespace sprat
