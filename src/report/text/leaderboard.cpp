#include "report/text/leaderboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/language.h"
#include "options/spelling.h"
#include "report/text/format.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

/// Short enough for a terminal.
std::string title_of(std::string_view name) {
  static const std::map<std::string_view, std::string_view> short_names = {
      {"activation", "act"},    {"weight_decay", "decay"}, {"batch_size", "batch"},
      {"smoothness", "smooth"}, {"selection", "select"},   {"dropout", "drop"},
      {"sparse_lr", "sparse"}};
  const auto found = short_names.find(name);
  return std::string(found == short_names.end() ? name : found->second);
}

std::string cell_of(const Recipe& recipe, const options::Option& option) {
  const options::Setting setting = option.recipe.get(recipe);
  const auto* widths = std::get_if<options::Widths>(&setting);
  if (widths != nullptr && widths->size() > 1 &&
      std::ranges::min(*widths) == std::ranges::max(*widths))
    return fmt::format("{}x{}", widths->size(), widths->front());
  if (const auto* on = std::get_if<bool>(&setting)) return *on ? tr("yes") : tr("no");
  const auto* number = std::get_if<double>(&setting);
  return number != nullptr ? fmt::format("{:.3g}", *number) : options::spelled(setting);
}

std::vector<const options::Option*> varied_options(const std::vector<Trial>& trials) {
  std::vector<const options::Option*> varied;
  for (const options::Option& option : options::table()) {
    const auto differs = [&](const Trial& trial) {
      return cell_of(trial.recipe, option) != cell_of(trials.front().recipe, option);
    };
    if (option.recipe.get && std::ranges::any_of(trials, differs)) varied.push_back(&option);
  }
  return varied;
}

}  // namespace

std::string flags_of(const Recipe& recipe) {
  return fmt::format("{}", fmt::join(options::flags_of(recipe), " "));
}

TextRows leaderboard(const TuneReport& report, std::size_t count) {
  const auto varied = varied_options(report.trials);
  TextRows rows = {{tr("trial"), tr("round"), report.metric, tr("share")}};
  const bool aims = report.aim && name_of(report.aim->metric) != report.metric;
  if (aims) rows[0].emplace(rows[0].begin() + 2, name_of(report.aim->metric));
  for (const auto* option : varied) rows[0].push_back(title_of(option->name));
  for (std::size_t place = 0; place < report.trials.size(); ++place) {
    const Trial& trial = report.trials[place];
    if (place >= count && trial.weight == 0) continue;
    rows.push_back({std::to_string(trial.number), std::to_string(trial.round),
                    trial.loss ? rounded(*trial.loss) : tr("diverged"),
                    trial.weight > 0 ? fmt::format("{:.0f}%", 100 * trial.weight) : ""});
    if (aims) rows.back().insert(rows.back().begin() + 2, trial.aim ? rounded(*trial.aim) : "");
    for (const auto* option : varied) rows.back().push_back(cell_of(trial.recipe, *option));
  }
  return rows;
}

std::size_t chosen_count(const TuneReport& report) {
  return static_cast<std::size_t>(
      std::ranges::count_if(report.trials, [](const Trial& trial) { return trial.weight > 0; }));
}

}  // namespace sprat::report
