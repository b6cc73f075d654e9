#include <nlohmann/json.hpp>

#include "doctor/recording_json.h"
#include "report/doctor/outcomes.h"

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

}  // namespace

std::string as_json(const DoctorReport& report) {
  const auto& [recording, diagnosis, language] = report;
  const Translator tr(language);
  Json findings = Json::array();
  for (const auto& finding : diagnosis.findings) findings.push_back(json_of(finding, tr));
  Json warnings = Json::array();
  for (const auto& [code, message] : diagnosis.notes) {
    warnings.push_back({{"code", code}, {"message", tr.paragraph(message)}});
  }
  Json applied = Json::array();
  if (recording.mode == "apply") {
    for (const Outcome& outcome : outcomes_of(recording, tr)) applied.push_back(json_of(outcome));
  }
  Json seconds;
  for (const auto& part : diagnosis.time) seconds[std::string(part.key)] = part.seconds;
  const Json json = {{"format_version", doctor::format_version},
                     {"findings", findings},
                     {"warnings", warnings},
                     {"applied", applied},
                     {"seconds", seconds},
                     {"sprat_train", diagnosis.command.empty() ? Json() : Json(diagnosis.command)},
                     {"recording", to_json(recording)}};
  // A command need not be valid UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sprat::report
