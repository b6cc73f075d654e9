#include "report/text/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/language.h"
#include "system/files.h"

namespace sprat::report {

std::size_t display_width(std::string_view text) {
  // {fmt} knows which characters take two cells, and tells by how much it pads.
  const std::size_t padded = 2 * text.size() + 1;
  return padded - (fmt::formatted_size("{:<{}}", text, padded) - text.size());
}

std::string_view first_cells(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t used = 0; end < text.size();) {
    const std::size_t size = std::max<std::size_t>(utf8_sequence_length(text.substr(end)), 1);
    used += display_width(text.substr(end, size));
    if (used > width) break;
    end += size;
  }
  return text.substr(0, end);
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  constexpr std::string_view dots = "...";
  const std::string_view start = first_cells(text, width - std::min(width, dots.size()));
  return start.empty() ? "" : fmt::format("{}{}", start, dots);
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
  if (std::isnan(value)) return tr("undefined");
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
  // Those that are words. An acronym is the same in every language.
  [[maybe_unused]] static constexpr const char* words[] = {
      tr_later("log loss"), tr_later("accuracy"), tr_later("deviance"), tr_later("pinball"),
      tr_later("average precision")};
  return std::string(translated(metric));
}

std::string score_title(const std::string& metric) {
  std::string title = metric_name(metric);
  title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
  return title;
}

std::string kind_name(ColumnKind kind) {
  switch (kind) {
    case ColumnKind::number: return tr("number");
    case ColumnKind::category: return tr("category");
    case ColumnKind::date: return tr("date");
    case ColumnKind::text: break;
  }
  return tr("text");
}

std::string file_name(const std::string& path) {
  return system::path_text(system::as_path(path).filename());
}

std::string describe_folds(const CrossValidation& cv) {
  std::string text = count_of(cv.folds.size(), "fold");
  if (!cv.group_column.empty()) text += tr(" of whole groups in {}", quote(cv.group_column));
  if (!cv.time_column.empty()) text += tr(", forward in {}", quote(cv.time_column));
  return text;
}

}  // namespace sprat::report
