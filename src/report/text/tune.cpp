#include "report/text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "options/spelling.h"
#include "report/json/object.h"
#include "report/text/leaderboard.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

constexpr std::size_t shown_trials = 10;

Json options_of(const Recipe& recipe) {
  Json object;
  for (const auto& [option, setting] : options::settings_of(recipe)) {
    Json& entry = object[std::string(option->name)];
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) entry = value;
        },
        setting);
  }
  return object;
}

}  // namespace

std::string as_text(const TuneReport& report, const std::string& model_path) {
  const auto rows = leaderboard(report, shown_trials);
  std::string text = aligned(rows);
  if (const std::size_t more = report.trials.size() + 1 - rows.size(); more > 0)
    text += fmt::format("and {} more\n", grouped(more));
  text += fmt::format("\n{} {} in {}; kept {}, as {}\n",
                      report.interrupted ? "stopped after" : "tuned  ",
                      count_of(report.trials.size(), "trial"), duration(report.seconds),
                      chosen_count(report), count_of(report.members, "network"));
  text +=
      fmt::format("score   {} {} (standard error {}) on {} set aside; a constant has {}\n",
                  report.metric, rounded(report.validation_loss), roughly(report.validation_error),
                  count_of(report.validation_rows, "row"), rounded(report.constant_loss));
  text += fmt::format("best    {}\n", flags_of(report.trials.front().recipe));
  return model_path.empty() ? text : text + fmt::format("saved   {}\n", printable(model_path));
}

std::string as_json(const TuneReport& report, const std::string& model_path) {
  Json object = {{"model", model_path},
                 {"rows", report.rows},
                 {"task", name_of(report.task)},
                 {"trials", report.trials.size()},
                 {"best", options_of(report.trials.front().recipe)},
                 {"metric", report.metric},
                 {"validation_loss", report.validation_loss},
                 {"validation_error", report.validation_error},
                 {"validation_rows", report.validation_rows},
                 {"constant_loss", report.constant_loss},
                 {"members", report.members},
                 {"seconds", report.seconds},
                 {"device", report.device},
                 {"threads", report.threads},
                 {"interrupted", report.interrupted},
                 {"leaderboard", Json::array()}};
  for (const Trial& trial : report.trials) {
    object["leaderboard"].push_back({{"trial", trial.number},
                                     {"round", trial.round},
                                     {"folds", trial.folds},
                                     {"length", trial.length},
                                     {"loss", trial.loss ? Json(*trial.loss) : Json()},
                                     {"weight", trial.weight},
                                     {"seconds", trial.seconds},
                                     {"options", options_of(trial.recipe)}});
  }
  return finish(object, report.warnings);
}

}  // namespace sprat::report
