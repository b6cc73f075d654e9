#include <fmt/core.h>

#include <cmath>

#include "report/doctor/comparison.h"
#include "report/doctor/summary.h"
#include "report/doctor/writer.h"

namespace sprat::report {
namespace {

constexpr std::size_t label_width = 9;

void write_title(Writer& out, const std::string& subject) {
  out.line();
  out.line(fmt::format("{} {}", out.styled("sprat doctor:", "1"), subject));
}

void write_notes(Writer& out, const std::vector<std::string>& notes, const Translator& tr) {
  if (!notes.empty()) out.line();
  for (const std::string& note : notes) out.labelled(tr({"note:", "注："}), 6, note);
}

void write_item(Writer& out, const DoctorSummary::Item& item, const Translator& tr) {
  const char* style = item.severity == Severity::critical  ? "1;31"
                      : item.severity == Severity::warning ? "1;33"
                                                           : "1;36";
  out.line();
  out.line(fmt::format("{}{} {}", out.styled(tr(name_of(item.severity)) + tr({": ", "："}), style),
                       out.styled(item.title, "1"),
                       out.styled(fmt::format("[{}]", item.cause), "2")));
  out.labelled(tr({"  why", "  依据"}), label_width, item.evidence);
  if (!item.place.empty()) {
    out.labelled(tr({"  where", "  位置"}), label_width, item.place);
    if (!item.code.empty()) out.line(std::string(label_width + 2, ' ') + item.code);
  }
  out.labelled(tr({"  fix", "  建议"}), label_width, item.fix);
  if (!item.command.empty()) out.line(std::string(label_width + 2, ' ') + item.command);
  if (!item.saving.empty()) out.labelled(tr({"  saves", "  可省"}), label_width, item.saving);
}

void write_parts(Writer& out, Text title, const std::vector<DoctorSummary::Part>& parts,
                 const Translator& tr) {
  if (parts.empty()) return;
  TextRows rows;
  for (const DoctorSummary::Part& part : parts) {
    rows.push_back({(part.is_detail ? "  " : "") + part.title, tr.seconds(part.seconds),
                    tr.share(part.share),
                    std::string(static_cast<std::size_t>(std::round(part.share * 30)), '#')});
  }
  out.heading(tr(title));
  out.table(rows, 1);
}

void write_hot_lines(Writer& out, const DoctorSummary& summary) {
  if (summary.hot_lines.empty()) return;
  const Translator& tr = summary.tr;
  out.heading(summary.hot_title);
  for (const DoctorSummary::Line& line : summary.hot_lines) {
    std::string text = line.place;
    if (!line.phase.empty()) text += tr({" ({0})", "（{0}）"}, {line.phase});
    if (!line.call.empty()) text += tr({", in {0}", "，耗时在 {0}"}, {line.call});
    out.labelled(fmt::format("{:>6}", tr.share(line.share)), label_width, text, "1");
    out.code(label_width + 2, line.code);
  }
}

}  // namespace

std::string as_text(const DoctorReport& report, const system::Terminal& terminal) {
  const DoctorSummary summary(report);
  const Translator& tr = summary.tr;
  Writer out(terminal);
  write_title(out, summary.ending);
  if (!summary.all_clear.empty()) out.line(out.styled(summary.all_clear, "32"));
  if (!summary.checked.empty()) out.labelled("", 2, summary.checked);
  for (const DoctorSummary::Item& item : summary.items) write_item(out, item, tr);

  for (const Outcome& outcome : summary.outcomes) {
    out.heading(outcome.title);
    out.table(outcome.trials, 0);
    out.labelled("", 2, outcome.text);
    if (!outcome.code.empty()) out.line("    " + outcome.code);
  }
  write_parts(out, time_title, summary.time, tr);
  write_parts(out, loop_title, summary.loop, tr);
  write_hot_lines(out, summary);
  if (!summary.use.empty()) out.heading(tr(use_title));
  out.table(summary.use, 1);
  if (!summary.equivalent.empty()) {
    out.line();
    out.line(tr(equivalent_title));
    out.line("  " + summary.equivalent);
  }
  write_notes(out, summary.notes, tr);
  return out.text();
}

std::string as_text(const ComparisonReport& report, const system::Terminal& terminal) {
  const ComparisonSummary summary(report);
  Writer out(terminal);
  write_title(out, summary.subject);
  out.labelled("", 0, summary.verdict);
  out.line();
  TextRows rows;
  for (const ComparisonSummary::Row& row : summary.rows) {
    const char* style = row.change == doctor::Measure::Change::better ? "32" : "31";
    rows.push_back(
        {row.title, row.before, row.after, row.difference, out.styled(row.judgement, style)});
  }
  out.table(rows, 1);
  if (!summary.items.empty()) out.heading(summary.tr(findings_title));
  for (const ComparisonSummary::Item& item : summary.items) {
    constexpr std::size_t indent = 10;
    const char* style = !item.pair.after ? "1;32" : !item.pair.before ? "1;31" : "1;33";
    out.labelled("  " + item.fate, indent,
                 fmt::format("{} [{}]", item.title, item.pair.latest().cause), style);
    if (!item.place.empty()) out.labelled("", indent, item.place);
    out.code(indent + 2, item.code);
  }
  write_notes(out, summary.notes, summary.tr);
  return out.text();
}

}  // namespace sprat::report
