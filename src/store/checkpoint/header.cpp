#include "store/checkpoint/header.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "store/json/fields.h"

template <>
struct nlohmann::adl_serializer<sprat::Rate> {
  static void to_json(json& pair, const sprat::Rate& rate) { pair = {rate.step, rate.decay}; }
  static void from_json(const json& pair, sprat::Rate& rate) {
    rate = {pair.at(0).get<double>(), pair.at(1).get<double>()};
  }
};

namespace sprat::store {
namespace {

/// With these limits no count of weights or steps can overflow.
constexpr std::uint64_t most_width = std::uint64_t{1} << 31;
constexpr double most_weights = 0x1p52;
constexpr std::uint64_t most_steps = std::uint64_t{1} << 62;
constexpr double largest = std::numeric_limits<double>::max();
constexpr double below_one = 1 - 0x1p-53;
/// Resuming takes a pass for each step that Adam's corrections last, so a beta stays clear of 1.
constexpr double most_beta = 0.99999;

constexpr auto digest_fields = [](auto& io, auto& column) {
  io("name", column.name);
  io("digest", column.digest);
};

constexpr auto fingerprint_fields = [](auto& io, auto& table) {
  io("rows", table.rows);
  io.list("inputs", table.inputs, digest_fields);
  io.object("target", table.target, digest_fields);
  io("weights", table.weights);
  io("stream", table.stream);
  io("stream_memory", table.stream_memory);
};

/// What a header holds of a job's network and bases.
struct SavedNetwork {
  struct Table {
    Embedding embedding;
    Basis basis;  ///< Without its values.
  };

  DenseChain chain;
  std::string loss;
  std::vector<Table> tables;

  void fields(auto& io) {
    io("widths", chain.widths, 1U, most_width);
    io.require(chain.widths.size() > 1, "widths");
    io("activation", chain.activation);
    io("loss", loss);
    io.list("lookups", tables, [](auto& entry, auto& table) {
      entry("interpolated", table.embedding.interpolated);
      entry("rows", table.embedding.rows, table.embedding.interpolated ? 2U : 1U, most_width);
      entry("terms", table.basis.terms, 1U, most_width);
      entry.optional("slots", table.embedding.slots);
      entry.optional("sparse_gain", table.basis.sparse_gain);
      entry.optional("sparse_floor", table.basis.sparse_floor);
      const bool sparse = table.basis.is_sparse();
      entry.require(sparse ? table.basis.sparse_floor > 0 && table.embedding.slots <= most_width &&
                                 table.basis.terms == table.embedding.rows
                           : table.embedding.slots == 0,
                    "lookups");
      entry.require(table.embedding.slots == 0 || !table.embedding.interpolated, "slots");
    });
  }
};

void network_fields(JsonWriter& io, const Job& job) {
  SavedNetwork saved = {job.network.chain(), job.network.objective->name()};
  for (std::size_t index = 0; const Basis& basis : job.bases) {
    saved.tables.push_back({saved.chain.embeddings[index++],
                            {basis.terms, {}, basis.sparse_gain, basis.sparse_floor}});
  }
  saved.fields(io);
}

void network_fields(const JsonReader& io, Job& job) {
  SavedNetwork saved;
  saved.fields(io);
  const std::vector<std::size_t>& widths = saved.chain.widths;
  const ObjectivePtr objective = make_objective(saved.loss);
  io.require(objective && (widths.back() > 1) == objective->traits().output_per_class, "loss");
  std::size_t inputs = 0;
  for (const SavedNetwork::Table& table : saved.tables) {
    inputs += table.embedding.inputs();
    saved.chain.embeddings.push_back(table.embedding);
    job.bases.push_back(table.basis);
  }
  io.require(job.bases.empty() || (inputs == widths[0] && widths.size() > 2), "lookups");
  job.network = Network(saved.chain, objective);
  const double coefficients =
      static_cast<double>(trained_shapes(job)[0].weight_rows) * static_cast<double>(widths[1]);
  io.require(job.network.parameter_count() + coefficients < most_weights, "widths");
}

constexpr auto member_fields = [](auto& io, auto& member) {
  io("seed", member.seed);
  io("scale_rate", member.scale_rate);
  io("dropout", member.dropout, 0.0, below_one);
  io.list("rates", member.rates, [](auto& entry, auto& layer) {
    entry("weight", layer.weight);
    entry("bias", layer.bias);
  });
};

constexpr auto plan_fields = [](auto& io, auto& plan) {
  io("split", plan.split);
  io("steps", plan.steps, 1U, most_steps);
  io("schedule", plan.schedule);
  io("warm_up", plan.warm_up, 0.0, 1.0);
  io("check_every", plan.check_every, 0U, most_steps);
  io("rate", plan.rate, 0.0, largest);
  io.optional("patience", plan.patience);
  auto& job = plan.job;
  network_fields(io, job);
  io("optimizer", job.rule.optimizer);
  io("momentum", job.rule.momentum, 0.0, below_one);
  io("beta1", job.rule.beta1, 0.0, most_beta);
  io("beta2", job.rule.beta2, 0.0, most_beta);
  io("epsilon", job.rule.epsilon, 0.0, 1.0);
  io("batch_size", job.batch_size, 1U, UINT32_MAX);
  io("shuffle", job.shuffle);
  io.list("members", job.members, member_fields);
  io.require(!job.members.empty(), "members");
  for (const Member& member : job.members)
    io.require(member.rates.size() == job.network.shapes().size(), "rates");
};

void state_fields(auto& io, auto& state, const SavedPlan& plan) {
  io("steps", state.pace.steps, 1U, plan.steps);
  io("done", state.done, 0U, state.pace.steps);
  io("anchor", state.pace.anchor, 0U, state.done);
  io("anchor_share", state.pace.anchor_share, 0.0, 1.0);
  const std::size_t last_check = plan.check_every > 0 ? state.done : 0;
  io("checked", state.checked, state.finished() ? last_check : 0, last_check);
  io("seconds", state.seconds, 0.0, largest);
  io("first_loss", state.first_loss);
  io("total_weight", state.validation.total_weight, 0.0, largest);
  io.optional("idle_checks", state.validation.idle_checks);
}

constexpr auto header_fields = [](auto& io, auto& checkpoint) {
  io("release", checkpoint.release);
  io.optional("reading_rules", checkpoint.reading_rules, 1);
  io.require(checkpoint.reading_rules >= 1 && checkpoint.reading_rules <= latest_reading_rules,
             "reading_rules");
  io("flags", checkpoint.flags);
  io.object("table", checkpoint.table, fingerprint_fields);
  io.object("plan", checkpoint.plan, plan_fields);
  io("device", checkpoint.device);
  io("setup", checkpoint.setup);
  io("memory_budget", checkpoint.memory_budget);
  io("linear_loss", checkpoint.linear_loss, 0.0, largest);
  io.object("state", checkpoint.state,
            [&](auto& entry, auto& state) { state_fields(entry, state, checkpoint.plan); });
};

}  // namespace

std::string describe_checkpoint(const Checkpoint& checkpoint) {
  return JsonWriter::write(checkpoint, header_fields)
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

Checkpoint parse_checkpoint_header(std::string_view text, const std::string& name) {
  const auto refuse = [&](std::string_view key) {
    fail_damaged_checkpoint(name, tr("{} is out of range", quote(key)));
  };
  try {
    const json header = json::parse(text);
    const JsonReader io = {header, refuse};
    Checkpoint checkpoint;
    header_fields(io, checkpoint);
    return checkpoint;
  } catch (const json::exception& error) {
    fail_damaged_checkpoint(name, printable(error.what()));
  }
}

bool same_plan(const SavedPlan& first, const SavedPlan& second) {
  return JsonWriter::write(first, plan_fields) == JsonWriter::write(second, plan_fields) &&
         std::ranges::equal(first.job.bases, second.job.bases, {}, &Basis::values, &Basis::values);
}

void fail_damaged_checkpoint(const std::string& name, std::string_view fault) {
  fail(tr("{}: the checkpoint is damaged: {}.", name, fault),
       tr("Use another copy of it, or leave out --resume to start again."));
}

}  // namespace sprat::store
