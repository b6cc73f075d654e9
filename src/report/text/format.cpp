#include "report/text/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "system/files.h"

namespace sprat::report {

std::size_t display_width(std::string_view text) {
  // {fmt} knows which characters take two cells, and tells by how much it pads.
  const std::size_t padded = 2 * text.size() + 1;
  return padded - (fmt::formatted_size("{:<{}}", text, padded) - text.size());
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  constexpr std::string_view dots = "...";
  std::size_t end = 0;
  for (std::size_t used = dots.size(); end < text.size();) {
    const std::size_t size = std::max<std::size_t>(utf8_sequence_length(text.substr(end)), 1);
    used += display_width(text.substr(end, size));
    if (used > width) break;
    end += size;
  }
  return end == 0 ? "" : fmt::format("{}{}", text.substr(0, end), dots);
}

std::string aligned(const TextRows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 1);
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string rounded(double value) {
  if (std::isnan(value)) return "undefined";
  return std::abs(value) >= 1e4 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                          : fmt::format("{:.4g}", value);
}

std::string roughly(double spread) {
  return spread >= 10 && spread < 1e15 ? fmt::format("{:.0f}", spread)
                                       : fmt::format("{:.2g}", spread);
}

std::string with_spread(const Estimate& estimate, std::string_view sign) {
  if (!std::isfinite(estimate.spread)) return rounded(estimate.mean);
  return fmt::format("{} {} {}", rounded(estimate.mean), sign, roughly(estimate.spread));
}

std::string metric_name(std::string metric) {
  if (metric == "r2") return "R\xc2\xb2";
  const bool acronym = metric.size() <= 4;
  for (char& c : metric) c = c == '_' ? ' ' : acronym ? static_cast<char>(std::toupper(c)) : c;
  return metric;
}

std::string score_title(const std::string& metric) {
  std::string title = metric_name(metric);
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

std::string file_name(const std::string& path) {
  return system::path_text(system::as_path(path).filename());
}

std::string describe_folds(const CrossValidation& cv) {
  std::string text = count_of(cv.folds.size(), "fold");
  if (!cv.group_column.empty()) text += " of whole groups in " + quote(cv.group_column);
  if (!cv.time_column.empty()) text += ", forward in " + quote(cv.time_column);
  return text;
}

}  // namespace sprat::report
