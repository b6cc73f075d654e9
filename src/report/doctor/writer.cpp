#include "report/doctor/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/text/format.h"

namespace sprat::report {
namespace {

std::size_t character_size(std::string_view text) {
  return std::max<std::size_t>(utf8_sequence_length(text), 1);
}

/// From U+3000 on, which is where Chinese begins, a character takes two columns.
bool is_wide(std::string_view text) { return static_cast<unsigned char>(text[0]) >= 0xe3; }

/// The bytes up to the next place where a line may break: after a space, or around a Chinese
/// character, but not before punctuation.
std::size_t unbreakable_size(std::string_view text) {
  const auto closes = [](std::string_view rest) {
    return std::string_view(" ，。：；、）").find(rest.substr(0, character_size(rest))) !=
           std::string_view::npos;
  };
  std::size_t size = 0;
  while (true) {
    const std::string_view here = text.substr(size);
    size += character_size(here);
    const std::string_view rest = text.substr(size);
    if (rest.empty()) return size;
    const bool unit_follows =
        here[0] == ' ' && size > 1 && text[size - 2] >= '0' && text[size - 2] <= '9';
    if (closes(rest) || here.starts_with("（") || unit_follows) continue;
    if (here[0] == ' ' || is_wide(here) || is_wide(rest)) return size;
  }
}

}  // namespace

Writer::Writer(const system::Terminal& terminal)
    : colour_(terminal.colour),
      width_(terminal.interactive ? std::clamp<std::size_t>(terminal.width - 1, 40, 100) : 100) {}

std::string Writer::styled(const std::string& text, std::string_view style) const {
  return colour_ && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
}

void Writer::labelled(const std::string& label, std::size_t indent, std::string_view text,
                      std::string_view style) {
  std::string row = styled(fmt::format("{:<{}}", label, indent), style);
  for (std::size_t used = indent; !text.empty();) {
    const std::string_view piece = text.substr(0, unbreakable_size(text));
    if (used > indent && used + display_width(trim(piece)) > width_) {
      line(row.substr(0, row.find_last_not_of(' ') + 1));
      row.assign(used = indent, ' ');
    }
    row += piece;
    used += display_width(piece);
    text.remove_prefix(piece.size());
  }
  line(row);
}

void Writer::code(std::size_t indent, std::string_view text) {
  if (!text.empty()) line(std::string(indent, ' ') + cut_to(text, width_ - indent));
}

void Writer::table(const TextRows& rows, std::size_t left) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  for (const auto& row : rows) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - display_width(row[i]), ' ');
      text += "  " + (i < left || i + 1 == row.size() ? row[i] + gap : gap + row[i]);
    }
    line(text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

}  // namespace sprat::report
