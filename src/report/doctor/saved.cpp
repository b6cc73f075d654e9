#include <nlohmann/json.hpp>

#include "doctor/recording_json.h"
#include "report/doctor.h"

namespace sprat::doctor {
namespace {

using Json = nlohmann::ordered_json;

Json whole(double count) { return std::llround(count); }

Json json_of(const Finding& finding, const Words& words) {
  const bool placed = !finding.place.file.empty();
  return {{"cause", name_of(finding.cause)},
          {"severity", name_of(finding.severity)},
          {"evidence", words(finding.evidence)},
          {"fix", words(finding.fix)},
          {"file", placed ? Json(finding.place.file) : Json()},
          {"line", finding.place.line > 0 ? whole(finding.place.line) : Json()},
          {"seconds_saved", finding.saving ? Json(finding.saving->seconds) : Json()},
          {"num_workers", finding.workers ? whole(*finding.workers) : Json()}};
}

Json json_of(const TimeSpent& time) {
  return {{"importing", time.importing}, {"before", time.before},
          {"trials", time.trials},       {"starting_workers", time.starting_workers},
          {"waiting", time.waiting},     {"computing", time.computing},
          {"after", time.after}};
}

}  // namespace

std::string as_json(const Report& report) {
  const auto& [recording, diagnosis, words] = report;
  Json findings = Json::array();
  for (const Finding& finding : diagnosis.findings) findings.push_back(json_of(finding, words));
  Json warnings = Json::array();
  for (const Note& note : diagnosis.notes) {
    warnings.push_back({{"code", note.code}, {"message", words(std::span(&note.phrase, 1))}});
  }
  const Json json = {{"format_version", format_version},
                     {"findings", findings},
                     {"warnings", warnings},
                     {"seconds", diagnosis.time ? json_of(*diagnosis.time) : Json()},
                     {"sprat_train", diagnosis.command.empty() ? Json() : Json(diagnosis.command)},
                     {"recording", to_json(recording)}};
  // A command need not be valid UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sprat::doctor
