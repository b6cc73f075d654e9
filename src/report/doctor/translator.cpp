#include "report/doctor/translator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/text.h"
#include "report/doctor/shell.h"

namespace sprat::report {

Text name_of(Severity severity) {
  return severity == Severity::critical  ? Text{"critical", "严重"}
         : severity == Severity::warning ? Text{"warning", "警告"}
                                         : Text{"info", "提示"};
}

std::string Translator::seconds(double value) const {
  if (value < 1e-3)
    return (*this)({"{0:x} µs", "{0:x} 微秒"},
                   {value < 1e-5 ? value * 1e6 : std::round(value * 1e6)});
  const LanguageScope scope(language_);
  return duration(value);
}

std::string Translator::format(const doctor::Value& value, std::string_view kind) const {
  if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* words = std::get_if<std::vector<std::string>>(&value))
    return shell_command(*words);
  const double number = std::clamp(std::get<double>(value), 0.0, 1e18);
  const auto count = static_cast<std::uint64_t>(std::llround(number));
  if (kind == "s") return seconds(number);
  if (kind == "b") return byte_size(number);
  if (kind == "%") return fmt::format("{:.0f}%", std::min(number, 1.0) * 100);
  if (kind == "x")
    return fmt::format("{}",
                       number < 1 ? std::round(number * 100) / 100 : std::round(number * 10) / 10);
  if (kind == "i") return std::to_string(count);
  if (kind == "n") return grouped(count);
  const LanguageScope scope(language_);
  const std::size_t bar = kind.find('|');
  return count_of(count, kind.substr(0, bar),
                  bar == std::string_view::npos ? "" : kind.substr(bar + 1));
}

std::string Translator::operator()(Text text, const std::vector<doctor::Value>& values) const {
  std::string_view rest = language_ == Language::chinese ? text.chinese : text.english;
  std::string result;
  for (std::size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
    const std::string_view field = rest.substr(open + 1, rest.find('}') - open - 1);
    result += rest.substr(0, open);
    result += format(values.at(static_cast<std::size_t>(field[0] - '0')),
                     field.substr(std::min<std::size_t>(field.size(), 2)));
    rest.remove_prefix(open + field.size() + 2);
  }
  return result += rest;
}

std::string Translator::paragraph(const std::vector<doctor::Sentence>& sentences) const {
  std::string result;
  for (const auto& [text, values] : sentences) {
    if (!result.empty() && !result.ends_with("。")) result += ' ';
    result += (*this)(text, values);
  }
  return result;
}

}  // namespace sprat::report
