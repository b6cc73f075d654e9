#include "report/doctor/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/doctor/summary.h"

namespace sprat::report {
namespace {

using doctor::Comparison, doctor::Measure, doctor::Verdict;

std::string figure_of(const std::optional<double>& value, Measure::Unit unit,
                      const Translator& tr) {
  if (!value) return "-";
  if (unit == Measure::Unit::seconds) return tr.seconds(*value);
  if (unit == Measure::Unit::rate && *value < 100)
    return fmt::format("{:.{}f}", *value, *value < 0.1 ? 4 : *value < 10 ? 2 : 1);
  const std::string_view field = unit == Measure::Unit::bytes   ? "{0:b}"
                                 : unit == Measure::Unit::share ? "{0:%}"
                                                                : "{0:n}";
  return tr({field, field}, {*value});
}

std::string difference_in(const Measure& measure) {
  if (!measure.before || !measure.after || *measure.before <= 0) return "";
  if (measure.unit == Measure::Unit::share) return "";  // A share of a share would be misread.
  const double factor = *measure.after / *measure.before;
  if (factor >= 2) return fmt::format("{:.{}f}x", factor, factor < 10 ? 1 : 0);
  const double percent = std::max(std::round((factor - 1) * 100), -99.0);
  return percent == 0 ? "" : fmt::format("{:+.0f}%", percent);
}

/// Rows a second repeat steps a second unless the batch size changed.
bool is_worth_a_row(const Measure& measure, const Comparison& comparison) {
  const Measure& batch = comparison.measure("batch_size");
  if (measure.key == "batch_size" || measure.key == "rows_per_second")
    return batch.before && batch.after && batch.before != batch.after;
  return measure.before || measure.after;
}

std::string speed_in_words(const Comparison& comparison, const Translator& tr) {
  const bool faster = comparison.speedup > 1;
  const double factor = faster ? comparison.speedup : 1 / comparison.speedup;
  const std::vector<doctor::Value> values = {tr(comparison.measure(comparison.basis).title),
                                             factor < 10 ? factor : std::round(factor), factor - 1,
                                             1 - 1 / factor};
  if (comparison.verdict == Verdict::no_clear_change) {
    const Text within{"No clear change in {0}: two runs like these can differ by {1}% anyway.",
                      "{0}没有明显变化：这样的两次运行本来就可能相差 {1}%。"};
    return tr(within, {values[0], fmt::format("{:.0f}", comparison.noise * 100)});
  }
  const Text times_faster{"The second run is {1:x} times as fast, by {0}.",
                          "按{0}计，第二次运行的速度是第一次的 {1:x} 倍。"};
  const Text times_slower{"The second run is {1:x} times as slow, by {0}.",
                          "按{0}计，第二次运行更慢，耗时是第一次的 {1:x} 倍。"};
  const Text bit_faster{"The second run is {2:%} faster, by {0}.",
                        "按{0}计，第二次运行快了 {2:%}。"};
  const Text bit_slower{"The second run is {3:%} slower, by {0}.",
                        "按{0}计，第二次运行慢了 {3:%}。"};
  if (factor >= 1.5) return tr(faster ? times_faster : times_slower, values);
  return tr(faster ? bit_faster : bit_slower, values);
}

std::string verdict_in_words(const ComparisonReport& report, const Translator& tr) {
  const Comparison& comparison = report.comparison;
  if (comparison.verdict == Verdict::failed)
    return tr({"The second run failed.", "第二次运行失败了。"});
  if (comparison.verdict == Verdict::fixed) {
    return tr(
        {"The second run finished, where the first failed.", "第一次运行失败，第二次正常结束。"});
  }
  if (comparison.verdict == Verdict::unknown) {
    return tr({"These runs do not show which is faster.", "从这两次运行无法判断哪一次更快。"});
  }
  std::vector<doctor::Sentence> sentences = {{{"{0}", "{0}"}, {speed_in_words(comparison, tr)}}};
  if (comparison.doubt) {
    sentences.push_back({*comparison.doubt});
  } else if (comparison.verdict == Verdict::no_clear_change) {
    // The cure may have been for something else than the loop's speed.
    for (const std::string_view key : {"run_seconds", "cpu_seconds_per_step", "peak_memory"}) {
      const Measure& other = comparison.measure(key);
      if (other.change == Measure::Change::none || sentences.size() > 1) continue;
      sentences.push_back({{"But {0} went from {1} to {2}.", "但{0}从 {1} 变为 {2}。"},
                           {tr(other.title), figure_of(other.before, other.unit, tr),
                            figure_of(other.after, other.unit, tr)}});
    }
  }
  return tr.paragraph(sentences);
}

ComparisonSummary::Item item_of_pair(const doctor::FindingPair& pair, const Translator& tr) {
  const doctor::Finding& finding = pair.latest();
  const Severity was = pair.before ? pair.before->severity : finding.severity;
  const Text title = was == finding.severity ? Text{"{0}: {1}", "{0}：{1}"}
                                             : Text{"{0} (was {2}): {1}", "{0}（原为{2}）：{1}"};
  return {pair, tr(fate_of(pair)),
          tr(title, {tr(name_of(finding.severity)), tr(finding.title), tr(name_of(was))}),
          place_of(finding.place), printable(finding.place.code)};
}

}  // namespace

Text fate_of(const doctor::FindingPair& pair) {
  return !pair.after    ? Text{"went", "消失"}
         : !pair.before ? Text{"came", "新增"}
                        : Text{"stayed", "仍在"};
}

ComparisonSummary::ComparisonSummary(const ComparisonReport& report)
    : tr(report.language),
      subject(tr({"{0}, then {1}", "先 {0}，后 {1}"}, {report.before.name, report.after.name})),
      verdict(verdict_in_words(report, tr)),
      rows{{"", tr({"before", "之前"}), tr({"after", "之后"})}} {
  const Comparison& comparison = report.comparison;
  for (const Measure& measure : comparison.measures) {
    if (!is_worth_a_row(measure, comparison)) continue;
    const Text judgement = measure.change == Measure::Change::better  ? Text{"better", "改善"}
                           : measure.change == Measure::Change::worse ? Text{"worse", "变差"}
                                                                      : Text{};
    rows.push_back({tr(measure.title), figure_of(measure.before, measure.unit, tr),
                    figure_of(measure.after, measure.unit, tr), difference_in(measure),
                    tr(judgement), measure.change});
  }
  for (const doctor::FindingPair& pair : comparison.findings)
    items.push_back(item_of_pair(pair, tr));
  for (const ComparisonReport::SavedRun* run : {&report.before, &report.after}) {
    const Recording& recording = run->recording;
    if (recording.ending.kind == "exit" && recording.ending.status == 0) continue;
    notes.push_back(tr({"{0}: {1}.", "{0}：{1}。"}, {run->name, ending_of(recording, tr)}));
  }
  for (const doctor::Note& note : comparison.notes) notes.push_back(tr.paragraph(note.message));
}

}  // namespace sprat::report
