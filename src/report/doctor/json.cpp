#include <nlohmann/json.hpp>

#include "doctor/recording_json.h"
#include "report/doctor/translator.h"

namespace sprat::report {
namespace {

using Json = nlohmann::ordered_json;

Json whole(double count) { return std::llround(count); }

Json json_of(const doctor::Finding& finding, const Translator& tr) {
  const bool placed = !finding.place.file.empty();
  return {{"cause", finding.cause},
          {"severity", name_of(finding.severity).english},
          {"evidence", tr.paragraph(finding.evidence)},
          {"fix", tr.paragraph(finding.fix)},
          {"file", placed ? Json(finding.place.file) : Json()},
          {"line", finding.place.line > 0 ? whole(finding.place.line) : Json()},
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
    warnings.push_back({{"code", code}, {"message", tr(message.text, message.values)}});
  }
  Json seconds;
  for (const auto& part : diagnosis.time) seconds[std::string(part.key)] = part.seconds;
  const Json json = {{"format_version", doctor::format_version},
                     {"findings", findings},
                     {"warnings", warnings},
                     {"seconds", seconds},
                     {"sprat_train", diagnosis.command.empty() ? Json() : Json(diagnosis.command)},
                     {"recording", to_json(recording)}};
  // A command need not be valid UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sprat::report
