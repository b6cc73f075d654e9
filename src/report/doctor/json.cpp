#include <array>
#include <nlohmann/json.hpp>

#include "doctor/recording_json.h"
#include "report/doctor/comparison.h"
#include "report/doctor/outcomes.h"
#include "report/doctor/speedscope.h"

namespace sprat::report {
namespace {

using Json = nlohmann::ordered_json;

Json whole(double count) { return std::llround(count); }
Json file_of(const doctor::Place& place) { return place.file.empty() ? Json() : Json(place.file); }
Json line_of(const doctor::Place& place) { return place.line > 0 ? whole(place.line) : Json(); }

Json json_of(const Outcome& outcome) {
  return {{"kind", outcome.kind},           {"changed", outcome.changed},
          {"title", outcome.title},         {"message", outcome.text},
          {"file", file_of(outcome.place)}, {"line", line_of(outcome.place)}};
}

Json json_of(const doctor::Finding& finding, const Translator& tr) {
  return {{"cause", finding.cause},
          {"severity", name_of(finding.severity).english},
          {"evidence", tr.paragraph(finding.evidence)},
          {"fix", tr.paragraph(finding.fix)},
          {"file", file_of(finding.place)},
          {"line", line_of(finding.place)},
          {"seconds_saved", finding.saving ? Json(finding.saving->seconds) : Json()},
          {"num_workers", finding.workers ? whole(*finding.workers) : Json()}};
}

Json json_of(const doctor::HotLine& line, const doctor::Diagnosis& diagnosis) {
  const auto phase = static_cast<std::size_t>(line.phase);
  return {{"file", line.place.file},
          {"line", whole(line.place.line)},
          {"share", line.share},
          {"code", line.place.code},
          {"call", line.call.empty() ? Json() : Json(line.call)},
          {"phase", diagnosis.loop.empty() ? Json() : Json(diagnosis.loop.at(phase).key)}};
}

Json json_of(const std::vector<doctor::Note>& notes, const Translator& tr) {
  Json list = Json::array();
  for (const auto& [code, message] : notes)
    list.push_back({{"code", code}, {"message", tr.paragraph(message)}});
  return list;
}

/// Null if there are none.
Json json_of(const std::vector<doctor::TimeSpent>& parts) {
  Json seconds;
  for (const auto& part : parts) seconds[std::string(part.key)] = part.seconds;
  return seconds;
}

Json json_of(const doctor::Measure& measure) {
  using Unit = doctor::Measure::Unit;
  const auto figure = [&](const std::optional<double>& value) {
    const bool is_whole = measure.unit == Unit::count || measure.unit == Unit::bytes;
    return !value ? Json() : is_whole ? whole(*value) : Json(*value);
  };
  const std::array<Json, 3> changes = {Json(), "better", "worse"};
  return {{"before", figure(measure.before)},
          {"after", figure(measure.after)},
          {"change", changes.at(static_cast<std::size_t>(measure.change))}};
}

/// A command or a file's name need not be valid UTF-8.
std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string as_json(const DoctorReport& report) {
  const auto& [recording, diagnosis, language] = report;
  const Translator tr(language);
  Json findings = Json::array();
  for (const auto& finding : diagnosis.findings) findings.push_back(json_of(finding, tr));
  Json hot_lines = Json::array();
  for (const auto& line : diagnosis.hot_lines) hot_lines.push_back(json_of(line, diagnosis));
  Json applied = Json::array();
  if (recording.mode == "apply") {
    for (const Outcome& outcome : outcomes_of(recording, tr)) applied.push_back(json_of(outcome));
  }
  Json json = {{"format_version", doctor::format_version},
               {"findings", findings},
               {"warnings", json_of(diagnosis.notes, tr)},
               {"applied", applied},
               {"seconds", json_of(diagnosis.time)},
               {"loop", json_of(diagnosis.loop)},
               {"hot_lines", hot_lines},
               {"sprat_train", diagnosis.command.empty() ? Json() : Json(diagnosis.command)},
               {"recording", to_json(recording)}};
  json.update(speedscope_keys(recording, tr));
  return one_line(json);
}

std::string as_json(const ComparisonReport& report) {
  constexpr std::array verdicts = {"faster", "slower", "no_clear_change",
                                   "fixed",  "failed", "unknown"};
  const doctor::Comparison& comparison = report.comparison;
  const ComparisonSummary summary(report);
  const Translator& tr = summary.tr;
  Json measures;
  for (const auto& measure : comparison.measures)
    measures[std::string(measure.key)] = json_of(measure);
  Json findings = {{"went", Json::array()}, {"came", Json::array()}, {"stayed", Json::array()}};
  for (const doctor::FindingPair& pair : comparison.findings) {
    Json finding = json_of(pair.latest(), tr);
    if (pair.before && pair.after) finding["before"] = json_of(*pair.before, tr);
    findings[std::string(fate_of(pair).english)].push_back(std::move(finding));
  }
  const auto if_judged = [&](const Json& value) {
    return comparison.basis.empty() ? Json() : value;
  };
  return one_line({{"verdict", verdicts.at(static_cast<std::size_t>(comparison.verdict))},
                   {"message", summary.verdict},
                   {"speedup", if_judged(comparison.speedup)},
                   {"basis", if_judged(comparison.basis)},
                   {"noise", if_judged(comparison.noise)},
                   {"measures", measures},
                   {"findings", findings},
                   {"warnings", json_of(comparison.notes, tr)}});
}

}  // namespace sprat::report
