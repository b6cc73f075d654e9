#include "mistakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "table/reader.h"

namespace sprat::cli {
namespace {

/// What other tools call the same thing.
std::string_view synonym(std::string_view word) {
  static const std::map<std::string_view, std::string_view> names = {
      {"fit", "train"},          {"search", "tune"},           {"infer", "predict"},
      {"score", "evaluate"},     {"test", "evaluate"},         {"--label", "--target"},
      {"--model", "--output"},   {"--save", "--output"},       {"--learning-rate", "--lr"},
      {"--layers", "--hidden"},  {"--folds", "--cv"},          {"--sep", "--delimiter"},
      {"--drop", "--ignore"},    {"--exclude", "--ignore"},    {"--jobs", "--threads"},
      {"--n-jobs", "--threads"}, {"--random-state", "--seed"}, {"--timeout", "--time-limit"},
      {"--gpu", "--device"},     {"--cpu", "--device"},        {"-o", "--onnx"}};
  const auto found = names.find(word);
  return found == names.end() ? word : found->second;
}

/// A sentence and a space, or nothing.
std::string did_you_mean(std::string word, const Words& known) {
  std::ranges::replace(word, '_', '-');
  Words likely;
  for (const std::string& name : known) {
    if (name == synonym(word)) return tr("Did you mean {}? ", name);
    if (word.size() > 2 && (name.starts_with(word) || std::ranges::is_permutation(name, word)))
      likely.push_back(name);
  }
  if (likely.empty()) {
    if (const std::string* close = table::closest_name(known, word)) likely.push_back(*close);
  }
  return likely.empty() ? "" : tr("Did you mean {}? ", fmt::join(likely, translated(" or ")));
}

bool has_flag(const Outline& command, const std::string& flag) {
  return std::ranges::count(command.flag_names(), flag) > 0;
}

bool looks_like_flag(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

std::string help_hint(const Outline& command) { return tr("See `sprat {} --help`.", command.name); }

std::string usage_hint(const Outline& command) {
  std::string line = command.name;
  for (const Entry& argument : command.arguments) line += " " + argument.type;
  return tr("The form is `sprat {}`, and any flags. {}", line, help_hint(command));
}

[[noreturn]] void reject_command(const std::string& word, const Outlines& commands) {
  Words names(commands.size());
  std::ranges::transform(commands, names.begin(), &Outline::name);
  const std::string hint =
      tr("The commands are {} and {}. See `sprat --help`.",
         fmt::join(names.begin(), names.end() - 1, translated(", ")), names.back());
  if (word.empty() || word == "--") fail_usage(tr("no command was given."), hint);
  if (looks_like_flag(word)) fail_usage(tr("a command must come before {}.", quote(word)), hint);
  fail_usage(tr("there is no command {}.", quote(word)), did_you_mean(word, names) + hint);
}

[[noreturn]] void reject_flag(const std::string& word, const Outline& command,
                              const Outlines& commands) {
  const std::string flag = word.substr(0, word.find('='));
  const auto owner =
      std::ranges::find_if(commands, [&](const Outline& other) { return has_flag(other, flag); });
  const std::string guess = owner != commands.end() && synonym(flag) == flag
                                ? tr("That is for `sprat {}`. ", owner->name)
                                : did_you_mean(flag, command.flag_names());
  fail_usage(tr("`sprat {}` has no flag {}.", command.name, quote(flag)),
             guess + help_hint(command));
}

[[noreturn]] void reject_argument(const std::string& word, const Outline& command) {
  const std::string output = has_flag(command, "--onnx") ? "--onnx" : "-o";
  const bool may_be_output = has_flag(command, output) && word.find('.') != std::string::npos;
  const bool takes_files = !command.arguments.empty() && command.arguments.back().type == "DATA";
  fail_usage(
      takes_files ? tr("{} is one argument too many, or a file that is not there.", quote(word))
                  : tr("{} is one argument too many.", quote(word)),
      may_be_output ? tr("To write to that file, put {} before it.", output) : usage_hint(command));
}

}  // namespace

void reject(const Refusal& refusal, const Outlines& commands) {
  const auto command = std::ranges::find(commands, refusal.first_word, &Outline::name);
  if (command == commands.end()) reject_command(refusal.first_word, commands);

  Words unplaced = refusal.unplaced;
  std::erase(unplaced, "--");
  if (refusal.lacks_separator && !unplaced.empty() && !looks_like_flag(unplaced[0])) {
    fail_usage(
        tr("{} is not a flag of `sprat {}`.", quote(unplaced[0]), command->name),
        tr("Put -- before the command, as in `sprat {} -- python train.py`.", command->name));
  }
  // A misspelt flag's value takes an argument's place, so the flag is the cause.
  if (const auto flag = std::ranges::find_if(unplaced, looks_like_flag); flag != unplaced.end())
    reject_flag(*flag, *command, commands);
  if (!unplaced.empty()) reject_argument(unplaced[0], *command);
  fail_usage(tr("{}.", printable(refusal.complaint)),
             refusal.lacks_argument ? usage_hint(*command) : help_hint(*command));
}

}  // namespace sprat::cli
