// The digests and the flags' spellings are part of the checkpoint format, and must not change.
#include "train/loop/fingerprint.h"

#include <fmt/format.h>

#include <bit>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "sprat/names.h"

namespace sprat::training {
namespace {

using Flags = decltype(store::Checkpoint::flags);

/// Catches accidents, not forgeries.
class Digest {
 public:
  std::uint64_t value() const { return value_; }

  void add(std::uint64_t word) { value_ = scramble(value_ + golden_gamma + word); }
  void add(std::uint32_t word) { add(std::uint64_t{word}); }
  void add(char byte) { add(std::uint64_t{static_cast<unsigned char>(byte)}); }
  void add(float number) { add(std::bit_cast<std::uint32_t>(number)); }
  void add(double number) { add(std::bit_cast<std::uint64_t>(number)); }

  template <typename List, typename = typename List::value_type>
  void add(const List& items) {
    add(std::uint64_t{items.size()});
    for (const auto& item : items) add(item);
  }

 private:
  std::uint64_t value_ = 0;
};

/// Encoded values alone would not notice a column that was scaled, or a category that was renamed.
void add_encoding(Digest& digest, const features::Input& input) {
  if (const auto* raw = std::get_if<features::RawInput>(&input.form)) digest.add(raw->fill);
  if (const auto* form = std::get_if<features::CurveInput>(&input.form)) {
    digest.add(form->curve.centre);
    digest.add(form->curve.spread);
    digest.add(form->curve.knots);
  }
}

store::TablePrint print_of(const Prepared& prepared) {
  const Dataset& data = prepared.data;
  std::vector<Digest> fields(data.stride());
  for (std::size_t row = 0; row < data.rows(); ++row) {
    for (std::size_t field = 0; field < fields.size(); ++field)
      fields[field].add(data.row(row)[field]);
  }

  const features::Encoding& encoding = prepared.encoding;
  std::vector<Digest> columns(encoding.columns.size());
  for (std::size_t index = 0; index < encoding.inputs.size(); ++index) {
    const features::Input& input = encoding.inputs[index];
    columns[input.column].add(fields[index].value());
    add_encoding(columns[input.column], input);
  }
  store::TablePrint print = {.rows = prepared.total_rows(), .weights = fields.back().value()};
  if (prepared.stream) {
    print.stream = prepared.digest;
    print.stream_memory = prepared.stream->memory();
  }
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const features::SourceColumn& column = encoding.columns[index];
    columns[index].add(column.levels);
    if (column.used) print.inputs.push_back({printable(column.name), columns[index].value()});
  }

  const features::Target& target = prepared.target;
  Digest& values = fields[data.inputs()];
  values.add(target.labels);
  values.add(target.centre);
  values.add(target.spread);
  print.target = {printable(encoding.columns[target.column].name), values.value()};
  return print;
}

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

Flags flags_of(const TrainOptions& options, const Plan& plan) {
  Flags flags;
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
  if (options.init) {
    Digest start;
    start.add(flatten(plan.job.members[0].start));
    flags["--init"] = fmt::format("a file with the digest {:016x}", start.value());
  }
  return flags;
}

store::SavedPlan saved_form(const Plan& plan) {
  const Job& job = plan.job;
  store::SavedPlan saved = {.job = {job.network, job.bases, job.rule, job.batch_size, job.shuffle},
                            .steps = plan.steps,
                            .schedule = plan.schedule,
                            .warm_up = plan.warm_up,
                            .check_every = plan.check_every,
                            .rate = plan.rate};
  Digest split;
  for (const Member& member : job.members) {
    split.add(member.rows);
    split.add(member.held_out);
    saved.job.members.push_back({.seed = member.seed,
                                 .rates = member.rates,
                                 .scale_rate = member.scale_rate,
                                 .dropout = member.dropout});
  }
  saved.split = split.value();
  return saved;
}

}  // namespace

store::Checkpoint fingerprint(const TrainOptions& options, const Prepared& prepared,
                              const Plan& plan) {
  return {.flags = flags_of(options, plan), .table = print_of(prepared), .plan = saved_form(plan)};
}

}  // namespace sprat::training
