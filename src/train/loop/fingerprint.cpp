// The digests are part of the checkpoint format, and must not change.
#include "train/loop/fingerprint.h"

#include <fmt/format.h>

#include <bit>

#include "base/random.h"
#include "base/text.h"

namespace sprat::training {
namespace {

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
  const auto add_reals = [&]<typename T>(const char* /*key*/, const T& field) {
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, std::vector<double>>)
      digest.add(field);
  };
  std::visit([&](const auto& form) { form.fields(form, add_reals); }, input.form);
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
  std::size_t field = encoding.inputs.size();
  for (const features::NGrams& text : encoding.texts) {
    for (std::size_t slot = 0; slot < text.slots; ++slot)
      columns[text.column].add(fields[field++].value());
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

store::SavedPlan saved_form(const Plan& plan) {
  const Job& job = plan.job;
  store::SavedPlan saved = {.job = {job.network, job.bases, job.rule, job.batch_size, job.shuffle},
                            .steps = plan.steps,
                            .schedule = plan.schedule,
                            .warm_up = plan.warm_up,
                            .check_every = plan.check_every,
                            .rate = plan.rate,
                            .patience = plan.patience};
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

store::Checkpoint fingerprint(options::GivenFlags flags, const Prepared& prepared,
                              const Plan& plan) {
  // It is the weights that matter, and not the name of their file.
  if (flags.contains("--init")) {
    Digest start;
    start.add(flatten(plan.job.members[0].start));
    // Not translated: a checkpoint holds it.
    flags["--init"] = fmt::format("a file with the digest {:016x}", start.value());
  }
  return {.flags = std::move(flags), .table = print_of(prepared), .plan = saved_form(plan)};
}

}  // namespace sprat::training
