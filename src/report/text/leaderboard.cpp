#include "report/text/leaderboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/text.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

std::string spelled(const auto& value) { return fmt::format("{}", value); }
std::string spelled(const std::vector<std::size_t>& widths) {
  return fmt::format("{}", fmt::join(widths, ","));
}

/// Short enough for a terminal.
std::string title_of(std::string_view name) {
  static const std::map<std::string_view, std::string_view> short_names = {
      {"activation", "act"},    {"weight_decay", "decay"}, {"batch_size", "batch"},
      {"smoothness", "smooth"}, {"selection", "select"},   {"dropout", "drop"}};
  const auto found = short_names.find(name);
  return std::string(found == short_names.end() ? name : found->second);
}

std::string cell_of(const Recipe& recipe, std::string_view name) {
  for (const Setting& setting : settings_of(recipe)) {
    if (setting.name != name) continue;
    const auto* widths = std::get_if<std::vector<std::size_t>>(&setting.value);
    if (widths != nullptr && widths->size() > 1 &&
        std::ranges::min(*widths) == std::ranges::max(*widths))
      return fmt::format("{}x{}", widths->size(), widths->front());
    const auto* number = std::get_if<double>(&setting.value);
    return number != nullptr ? fmt::format("{:.3g}", *number) : setting.text();
  }
  return "";
}

std::vector<std::string_view> varied_settings(const std::vector<Trial>& trials) {
  std::vector<std::string_view> names;
  // SGD has every setting that there is.
  for (const Setting& setting : settings_of({.optimizer = Optimizer::sgd})) {
    const std::string first = cell_of(trials.front().recipe, setting.name);
    if (std::ranges::any_of(trials, [&](const Trial& trial) {
          return cell_of(trial.recipe, setting.name) != first;
        }))
      names.push_back(setting.name);
  }
  return names;
}

}  // namespace

std::string Setting::text() const {
  return std::visit([](const auto& each) { return spelled(each); }, value);
}

std::vector<Setting> settings_of(const Recipe& recipe) {
  std::vector<Setting> settings = {{"hidden", recipe.hidden},
                                   {"activation", name_of(recipe.activation)},
                                   {"optimizer", name_of(recipe.optimizer)},
                                   {"schedule", name_of(recipe.schedule)},
                                   {"lr", recipe.lr},
                                   {"weight_decay", recipe.weight_decay},
                                   {"dropout", recipe.dropout},
                                   {"batch_size", recipe.batch_size},
                                   {"epochs", recipe.epochs},
                                   {"knots", recipe.knots},
                                   {"waves", recipe.waves},
                                   {"smoothness", recipe.smoothness},
                                   {"selection", recipe.selection}};
  if (recipe.optimizer == Optimizer::sgd) settings.push_back({"momentum", recipe.momentum});
  return settings;
}

std::string flags_of(const Recipe& recipe) {
  std::string flags;
  for (const Setting& setting : settings_of(recipe)) {
    std::string name(setting.name);
    std::ranges::replace(name, '_', '-');
    flags += fmt::format("{}--{} {}", flags.empty() ? "" : " ", name, setting.text());
  }
  return flags;
}

TextRows leaderboard(const TuneReport& report, std::size_t count) {
  const std::vector<std::string_view> varied = varied_settings(report.trials);
  TextRows rows = {{"trial", "round", report.metric, "share"}};
  for (const std::string_view name : varied) rows[0].push_back(title_of(name));
  for (std::size_t place = 0; place < report.trials.size(); ++place) {
    const Trial& trial = report.trials[place];
    if (place >= count && trial.weight == 0) continue;
    rows.push_back({std::to_string(trial.number), std::to_string(trial.round),
                    trial.loss ? rounded(*trial.loss) : "diverged",
                    trial.weight > 0 ? fmt::format("{:.0f}%", 100 * trial.weight) : ""});
    for (const std::string_view name : varied) rows.back().push_back(cell_of(trial.recipe, name));
  }
  return rows;
}

std::size_t chosen_count(const TuneReport& report) {
  return static_cast<std::size_t>(
      std::ranges::count_if(report.trials, [](const Trial& trial) { return trial.weight > 0; }));
}

}  // namespace sprat::report
