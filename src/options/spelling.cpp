#include "options/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace sprat::options {
namespace {

std::string joined(const auto& items) { return fmt::format("{}", fmt::join(items, ",")); }

struct Speller {
  std::string operator()(std::monostate /*unset*/) const { return ""; }
  std::string operator()(bool /*on*/) const { return "given"; }
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
  std::string operator()(const Widths& list) const { return list.empty() ? "none" : joined(list); }
  std::string operator()(const std::vector<std::string>& names) const {
    return joined(std::set(names.begin(), names.end()));
  }
  std::string operator()(const Weights& by_label) const {
    std::vector<std::string> items;
    for (const auto& [name, weight] : by_label) items.push_back(fmt::format("{}={}", name, weight));
    return joined(items);
  }
};

std::string flag_for(const Option& option, const Setting& setting) {
  return setting == Setting(false) ? option.negated_flag() : option.flag;
}

}  // namespace

std::string spelled(const Setting& setting) { return printable(std::visit(Speller(), setting)); }

GivenFlags checkpoint_flags(const TrainOptions& options) {
  const Arguments arguments = {{options}};
  GivenFlags flags = {{"--seed", "0"}};  // The format has it even if it is not given.
  for (const Option& option : table()) {
    if (option.on_resume == OnResume::may_differ || !option.is_given(arguments)) continue;
    const Setting setting = option.field.get(arguments);
    flags[flag_for(option, setting)] = spelled(setting);
  }
  return flags;
}

bool same_fixed_values(const GivenFlags& saved, const GivenFlags& now) {
  const auto same = [&](const std::string& flag) {
    return saved.contains(flag) ? now.contains(flag) && saved.at(flag) == now.at(flag)
                                : !now.contains(flag);
  };
  return std::ranges::all_of(table(), [&](const Option& option) {
    return option.on_resume != OnResume::same_value ||
           (same(option.flag) && same(option.negated_flag()));
  });
}

std::vector<std::pair<const Option*, Setting>> settings_of(const Recipe& recipe) {
  std::vector<std::pair<const Option*, Setting>> settings;
  for (const Option& option : table()) {
    if (!option.recipe.get || (option.in_recipe != nullptr && !option.in_recipe(recipe))) continue;
    Setting setting = option.recipe.get(recipe);
    if (!option.is_switch() || setting != option.initial())
      settings.emplace_back(&option, std::move(setting));
  }
  return settings;
}

std::vector<std::string> flags_of(const Recipe& recipe) {
  std::vector<std::string> words;
  for (const auto& [option, setting] : settings_of(recipe)) {
    words.push_back(flag_for(*option, setting));
    if (!option->is_switch()) words.push_back(spelled(setting));
  }
  return words;
}

Recipe recipe_of(const std::vector<std::string>& flags) {
  Recipe recipe;
  auto word = flags.begin();
  for (const Option& option : table()) {  // In the order of `flags_of`.
    if (!option.recipe.set || word == flags.end()) continue;
    if (option.is_switch() && (*word == option.flag || *word == option.negated_flag())) {
      option.recipe.set(recipe, *word++ == option.flag);
    } else if (*word == option.flag && word + 1 != flags.end()) {
      option.recipe.set(recipe, option.parse(word[1]));
      word += 2;
    }
  }
  if (word != flags.end()) fail(tr("{} is no part of a recipe.", quote(*word)));
  return recipe;
}

}  // namespace sprat::options
