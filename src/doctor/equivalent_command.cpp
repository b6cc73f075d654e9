#include <fmt/format.h>

#include <algorithm>

#include "doctor/run.h"

namespace sprat::doctor {

std::vector<std::string> equivalent_command(const Script& script) {
  const Network& network = script.network;
  if (network.widths.size() < 2 || network.optimizer.empty() || network.batch_size < 1) return {};
  const auto loader = std::ranges::find(script.loaders, network.batch_size, &Loader::batch_size);

  std::string table = network.table.empty() ? "TABLE.csv" : network.table;
  if (table.starts_with('-')) table = "./" + table;
  const std::vector<double> hidden(network.widths.begin() + 1, network.widths.end() - 1);
  std::vector<std::string> words = {
      "sprat",   "train",    table,
      "--plain", "--hidden", hidden.empty() ? "none" : fmt::format("{}", fmt::join(hidden, ","))};
  const auto add = [&](const char* flag, const auto& value) {
    words.insert(words.end(), {flag, fmt::format("{}", value)});
  };
  if (network.regression) add("--task", "regression");
  if (!hidden.empty()) add("--activation", network.activation);
  add("--optimizer", network.optimizer);
  add("--lr", network.lr);
  if (network.momentum > 0) add("--momentum", network.momentum);
  if (network.weight_decay > 0 || network.optimizer == "adamw")
    add("--weight-decay", network.weight_decay);
  add("--batch-size", network.batch_size);
  if (loader != script.loaders.end()) {
    add("--epochs", loader->epochs);
    if (!loader->shuffled) words.emplace_back("--no-shuffle");
  }
  return words;
}

}  // namespace sprat::doctor
