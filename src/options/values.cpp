#include "options/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "table/values.h"

namespace sprat::options {
namespace {

/// A number with one of `units` after it, in any case, times that unit's size.
std::optional<double> with_unit(const std::string& text,
                                const std::map<std::string, double>& units) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const std::string unit = table::lower_case(trim(text.substr(end)));
  const auto value = table::parse_plain_number(text.substr(0, end), '.');
  if (!value || *value < 0 || !units.contains(unit)) return std::nullopt;
  return *value * units.at(unit);
}

}  // namespace

void Value::reject(std::string_view expected) const {
  fail_usage(tr("{} takes {}, not {}.", flag, expected, quote(text)));
}

std::uint64_t Value::whole() const {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) reject(tr("a smaller number"));
  if (error != std::errc() || end != text.data() + text.size())
    reject(tr("a whole number, 0 or more"));
  return value;
}

double Value::number() const {
  const auto value = table::parse_plain_number(text, '.');
  if (!value) reject(tr("a number"));
  return *value;
}

std::size_t Value::bytes() const {
  std::map<std::string, double> units = {{"", 1}, {"b", 1}};
  double size = 1;
  for (const std::string prefix : {"k", "m", "g", "t"})
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = size *= 1024;
  const auto value = with_unit(text, units);
  if (!value || *value < 1 || *value > 1e18) reject(tr("a size such as 512M or 2G"));
  return static_cast<std::size_t>(*value);
}

double Value::seconds() const {
  const double value = interval();
  if (value == 0) reject(tr("a time above zero"));
  return value;
}

double Value::interval() const {
  const auto value =
      with_unit(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!value) reject(tr("a time such as 30s, 5m or 1h"));
  return *value;
}

char Value::character() const {
  const std::map<std::string, char> names = {{"tab", '\t'},   {"\\t", '\t'},  {"space", ' '},
                                             {"spaces", ' '}, {"comma", ','}, {"semicolon", ';'},
                                             {"bar", '|'},    {"pipe", '|'},  {"point", '.'}};
  if (names.contains(text)) return names.at(text);
  if (text.size() != 1 || static_cast<unsigned char>(text[0]) > 127)
    reject(tr("one ASCII character, or a name such as tab"));
  return text[0];
}

char Value::decimal_mark() const {
  const char mark = character();
  if (mark != '.' && mark != ',') reject(tr("a point or a comma"));
  return mark;
}

std::vector<std::string> Value::list() const {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && (quoted || trim(items.back()).empty())) {
      const bool doubled = quoted && text[at + 1] == '"';
      if (doubled) items.back() += text[at++];
      quoted = doubled || !quoted;
    } else if (text[at] == ',' && !quoted) {
      items.emplace_back();
    } else {
      items.back() += text[at];
    }
  }
  if (quoted) reject(tr("a list whose double quotes are closed"));
  for (std::string& item : items) item = std::string(trim(item));
  std::erase(items, "");
  return items;
}

Widths Value::widths() const {
  Widths result;
  if (text == "none" || text.empty()) return result;
  const std::vector<std::string> items = list();
  if (items.size() != static_cast<std::size_t>(std::ranges::count(text, ',')) + 1)
    reject(tr("widths such as 64,64, or none"));
  for (const std::string& item : items) result.push_back(Value{flag, item}.whole());
  return result;
}

Weights Value::weights() const {
  Weights result;
  for (const std::string& item : list()) {
    const std::size_t equals = item.rfind('=');  // A label may contain one too: <=50K.
    if (equals == std::string::npos) reject(tr("\"balanced\" or a list such as yes=3,no=1"));
    const double weight = Value{flag, item.substr(equals + 1)}.number();
    if (!result.emplace(trim(item.substr(0, equals)), weight).second) reject(tr("each label once"));
  }
  return result;
}

std::size_t Value::choice(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) reject(tr("one of {}", fmt::join(names, translated(", "))));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace sprat::options
