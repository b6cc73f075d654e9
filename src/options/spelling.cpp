#include "options/spelling.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "sprat/names.h"

namespace sprat::options {
namespace {

template <typename Value>
std::string spelling(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_same_v<Value, std::vector<std::size_t>>) {
    return value.empty() ? "none" : fmt::format("{}", fmt::join(value, ","));
  } else {
    return printable(fmt::format("{}", value));
  }
}

}  // namespace

GivenFlags checkpoint_flags(const TrainOptions& options) {
  GivenFlags flags;
  const auto add = [&](const char* flag, const auto& value) {
    if (value) flags[flag] = spelling(*value);
  };
  const auto add_columns = [&](const char* flag, const std::vector<std::string>& names) {
    const std::set<std::string> sorted(names.begin(), names.end());
    if (!sorted.empty()) flags[flag] = printable(fmt::format("{}", fmt::join(sorted, ",")));
  };
  add("--target", options.target);
  add("--task", options.task);
  add_columns("--ignore", options.ignore);
  add_columns("--keep", options.keep);
  add("--positive", options.positive);
  add("--weight-column", options.weight_column);
  add("--group-column", options.group_column);
  add("--time-column", options.time_column);
  add("--hidden", options.hidden);
  add("--activation", options.activation);
  add("--optimizer", options.optimizer);
  add("--lr", options.lr);
  add("--momentum", options.momentum);
  add("--weight-decay", options.weight_decay);
  add("--dropout", options.dropout);
  add("--schedule", options.schedule);
  add("--batch-size", options.batch_size);
  add("--epochs", options.epochs);
  add("--members", options.members);
  add("--knots", options.knots);
  add("--waves", options.waves);
  add("--smoothness", options.smoothness);
  add("--selection", options.selection);
  flags["--seed"] = spelling(options.seed);
  if (options.plain) flags["--plain"] = "given";
  if (!options.shuffle) flags["--no-shuffle"] = "given";
  if (options.balance_classes) flags["--class-weights"] = "balanced";
  for (const auto& [label, weight] : options.class_weights) {
    std::string& list = flags["--class-weights"];
    list += fmt::format("{}{}={}", list.empty() ? "" : ",", printable(label), weight);
  }
  add("--init", options.init);
  return flags;
}

}  // namespace sprat::options
