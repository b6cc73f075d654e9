#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "doctor/run.h"
#include "report/doctor/summary.h"

namespace sprat::report {
namespace {

std::size_t character_size(std::string_view text) {
  return std::max<std::size_t>(utf8_sequence_length(text), 1);
}

/// From U+3000 on, which is where Chinese begins, a character takes two columns.
bool is_wide(std::string_view text) { return static_cast<unsigned char>(text[0]) >= 0xe3; }

std::size_t columns(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); text.remove_prefix(character_size(text))) count += is_wide(text) ? 2 : 1;
  return count;
}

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

class Writer {
 public:
  explicit Writer(const system::Terminal& terminal)
      : colour_(terminal.colour),
        width_(terminal.interactive ? std::clamp<std::size_t>(terminal.width - 1, 40, 100) : 100) {}

  std::string styled(const std::string& text, std::string_view style) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  void line(const std::string& text = {}) { text_ += text + "\n"; }

  void heading(const std::string& text) { line("\n" + styled(text, "1")); }

  /// Wraps `text` beside a label.
  void labelled(const std::string& label, std::size_t indent, std::string_view text) {
    std::string row = styled(padded(label, indent), "2");
    for (std::size_t used = indent; !text.empty();) {
      const std::string_view piece = text.substr(0, unbreakable_size(text));
      if (used > indent && used + columns(trim(piece)) > width_) {
        line(row.substr(0, row.find_last_not_of(' ') + 1));
        row.assign(used = indent, ' ');
      }
      row += piece;
      used += columns(piece);
      text.remove_prefix(piece.size());
    }
    line(row);
  }

  /// The first `left` columns and the last are set to the left.
  void table(const TextRows& rows, std::size_t left) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
      widths.resize(row.size());
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], columns(row[i]));
    }
    for (const auto& row : rows) {
      std::string text;
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string gap(widths[i] - columns(row[i]), ' ');
        text += "  " + (i < left || i + 1 == row.size() ? row[i] + gap : gap + row[i]);
      }
      line(text.substr(0, text.find_last_not_of(' ') + 1));
    }
  }

  const std::string& text() const { return text_; }

 private:
  static std::string padded(const std::string& text, std::size_t width) {
    return text + std::string(width - std::min(width, columns(text)), ' ');
  }

  bool colour_;
  std::size_t width_;
  std::string text_;
};

void write_item(Writer& out, const DoctorSummary::Item& item, const Translator& tr) {
  constexpr std::size_t indent = 9;
  const char* style = item.severity == Severity::critical  ? "1;31"
                      : item.severity == Severity::warning ? "1;33"
                                                           : "1;36";
  out.line();
  out.line(fmt::format("{}{} {}", out.styled(tr(name_of(item.severity)) + tr({": ", "："}), style),
                       out.styled(item.title, "1"),
                       out.styled(fmt::format("[{}]", item.cause), "2")));
  out.labelled(tr({"  why", "  依据"}), indent, item.evidence);
  if (!item.place.empty()) {
    out.labelled(tr({"  where", "  位置"}), indent, item.place);
    if (!item.code.empty()) out.line(std::string(indent + 2, ' ') + item.code);
  }
  out.labelled(tr({"  fix", "  建议"}), indent, item.fix);
  if (!item.command.empty()) out.line(std::string(indent + 2, ' ') + item.command);
  if (!item.saving.empty()) out.labelled(tr({"  saves", "  可省"}), indent, item.saving);
}

}  // namespace

std::string as_text(const DoctorReport& report, const system::Terminal& terminal) {
  const DoctorSummary summary(report);
  const Translator& tr = summary.tr;
  Writer out(terminal);
  out.line();
  out.line(fmt::format("{} {}", out.styled("sprat doctor:", "1"), summary.ending));
  if (!summary.all_clear.empty()) out.line(out.styled(summary.all_clear, "32"));
  for (const DoctorSummary::Item& item : summary.items) write_item(out, item, tr);

  for (const Outcome& outcome : summary.outcomes) {
    out.heading(outcome.title);
    out.table(outcome.trials, 0);
    out.labelled("", 2, outcome.text);
    if (!outcome.code.empty()) out.line("    " + outcome.code);
  }
  if (!summary.time.empty()) {
    TextRows rows;
    for (const doctor::TimeSpent& part : summary.time) {
      const double share = std::min(doctor::ratio(part.seconds, report.recording.seconds), 1.0);
      rows.push_back({tr(part.title), tr.seconds(part.seconds), fmt::format("{:.0f}%", share * 100),
                      std::string(static_cast<std::size_t>(std::round(share * 30)), '#')});
    }
    out.heading(tr(time_title));
    out.table(rows, 1);
  }
  if (!summary.use.empty()) out.heading(tr(use_title));
  out.table(summary.use, 1);
  if (!summary.equivalent.empty()) {
    out.line();
    out.line(tr(equivalent_title));
    out.line("  " + summary.equivalent);
  }
  if (!summary.notes.empty()) out.line();
  for (const std::string& note : summary.notes) out.labelled(tr({"note:", "注："}), 6, note);
  return out.text();
}

}  // namespace sprat::report
