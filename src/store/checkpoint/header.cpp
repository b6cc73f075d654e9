#include "store/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "sprat/names.h"

namespace sprat::store {

namespace {

using nlohmann::json;

json to_header(const Rate& rate) { return {rate.step, rate.decay}; }

json to_header(const TablePrint::Column& column) {
  return {{"name", column.name}, {"digest", column.digest}};
}

json to_header(const TablePrint& table) {
  json inputs = json::array();
  for (const TablePrint::Column& column : table.inputs) inputs.push_back(to_header(column));
  return {
      {"rows", table.rows},       {"inputs", inputs},       {"target", to_header(table.target)},
      {"weights", table.weights}, {"stream", table.stream}, {"stream_memory", table.stream_memory}};
}

json to_header(const Member& member) {
  json rates = json::array();
  for (const LayerRates& layer : member.rates)
    rates.push_back({{"weight", to_header(layer.weight)}, {"bias", to_header(layer.bias)}});
  return {{"seed", member.seed},
          {"rates", rates},
          {"scale_rate", to_header(member.scale_rate)},
          {"dropout", member.dropout}};
}

json to_header(const SavedPlan& plan) {
  const Job& job = plan.job;
  json embeddings = json::array();
  for (std::size_t index = 0; index < job.bases.size(); ++index) {
    const Embedding& embedding = job.network.embeddings()[index];
    embeddings.push_back({{"rows", embedding.rows},
                          {"interpolated", embedding.interpolated},
                          {"terms", job.bases[index].terms}});
  }
  json members = json::array();
  for (const Member& member : job.members) members.push_back(to_header(member));
  return {{"widths", job.network.chain().widths},
          {"activation", name_of(job.network.chain().activation)},
          {"loss", job.network.objective->name()},
          {"lookups", embeddings},
          {"optimizer", name_of(job.rule.optimizer)},
          {"momentum", job.rule.momentum},
          {"beta1", job.rule.beta1},
          {"beta2", job.rule.beta2},
          {"epsilon", job.rule.epsilon},
          {"batch_size", job.batch_size},
          {"shuffle", job.shuffle},
          {"members", members},
          {"split", plan.split},
          {"steps", plan.steps},
          {"schedule", name_of(plan.schedule)},
          {"warm_up", plan.warm_up},
          {"check_every", plan.check_every},
          {"rate", plan.rate}};
}

json to_header(const RunState& state) {
  return {{"done", state.done},
          {"checked", state.checked},
          {"steps", state.pace.steps},
          {"anchor", state.pace.anchor},
          {"anchor_share", state.pace.anchor_share},
          {"seconds", state.seconds},
          {"first_loss", state.first_loss},
          {"total_weight", state.validation.total_weight}};
}

class HeaderReader {
 public:
  explicit HeaderReader(const std::string& name) : name_(name) {}

  Checkpoint checkpoint(const json& header) const {
    Checkpoint result = {header.at("release").get<std::string>(),
                         header.at("flags").get<std::map<std::string, std::string>>(),
                         table(header.at("table")),
                         plan(header.at("plan")),
                         header.at("device").get<std::string>(),
                         header.at("setup").get<TrainerSetup>(),
                         whole(header, "memory_budget"),
                         number(header, "linear_loss", largest)};
    result.state = state(header.at("state"), result.plan);
    return result;
  }

 private:
  /// With these limits no count of weights or steps can overflow.
  static constexpr std::uint64_t most_width = std::uint64_t{1} << 31;
  static constexpr double most_weights = 0x1p52;
  static constexpr std::uint64_t most_steps = std::uint64_t{1} << 62;
  static constexpr double largest = std::numeric_limits<double>::max();
  static constexpr double below_one = 1 - 0x1p-53;

  void require(bool holds, std::string_view key) const {
    if (!holds) fail_damaged_checkpoint(name_, fmt::format("{} is out of range", quote(key)));
  }

  std::uint64_t within(const json& value, const char* key, std::uint64_t least,
                       std::uint64_t most) const {
    require(value.is_number_unsigned(), key);
    const auto result = value.get<std::uint64_t>();
    require(result >= least && result <= most, key);
    return result;
  }

  std::uint64_t whole(const json& object, const char* key, std::uint64_t least = 0,
                      std::uint64_t most = UINT64_MAX) const {
    return within(object.at(key), key, least, most);
  }

  double number(const json& object, const char* key, double most) const {
    const auto value = object.at(key).get<double>();
    require(value >= 0 && value <= most, key);
    return value;
  }

  template <typename Enum>
  Enum choice(const json& object, const char* key) const {
    const std::optional<Enum> value = from_name<Enum>(object.at(key).get<std::string>());
    require(value.has_value(), key);
    return value.value_or(Enum{});
  }

  const json& list(const json& object, const char* key) const {
    require(object.at(key).is_array(), key);
    return object.at(key);
  }

  Rate rate(const json& object, const char* key) const {
    const json& pair = list(object, key);
    return {pair.at(0).get<double>(), pair.at(1).get<double>()};
  }

  TablePrint::Column column(const json& object) const {
    return {object.at("name").get<std::string>(), whole(object, "digest")};
  }

  TablePrint table(const json& object) const {
    TablePrint result = {whole(object, "rows"),       {},
                         column(object.at("target")), whole(object, "weights"),
                         whole(object, "stream"),     whole(object, "stream_memory")};
    for (const json& entry : list(object, "inputs")) result.inputs.push_back(column(entry));
    return result;
  }

  void read_network(const json& object, Job& job) const {
    DenseChain chain;
    for (const json& width : list(object, "widths"))
      chain.widths.push_back(within(width, "widths", 1, most_width));
    require(chain.widths.size() > 1, "widths");
    chain.activation = choice<Activation>(object, "activation");
    const ObjectivePtr objective = make_objective(object.at("loss").get<std::string>());
    require(objective && (chain.widths.back() > 1) == objective->traits().output_per_class, "loss");
    for (const json& entry : list(object, "lookups")) {
      const auto interpolated = entry.at("interpolated").get<bool>();
      chain.embeddings.push_back(
          {whole(entry, "rows", interpolated ? 2 : 1, most_width), interpolated});
      job.bases.push_back({whole(entry, "terms", 1, most_width)});
    }
    require(job.bases.empty() || (job.bases.size() == chain.widths[0] && chain.widths.size() > 2),
            "lookups");
    job.network = Network(chain, objective);
    const double coefficients = static_cast<double>(trained_shapes(job)[0].weight_rows) *
                                static_cast<double>(chain.widths[1]);
    require(job.network.parameter_count() + coefficients < most_weights, "widths");
  }

  Member member(const json& object, std::size_t layers) const {
    Member result = {.seed = whole(object, "seed"),
                     .scale_rate = rate(object, "scale_rate"),
                     .dropout = number(object, "dropout", below_one)};
    for (const json& layer : list(object, "rates"))
      result.rates.push_back({rate(layer, "weight"), rate(layer, "bias")});
    require(result.rates.size() == layers, "rates");
    return result;
  }

  SavedPlan plan(const json& object) const {
    SavedPlan result = {.split = whole(object, "split"),
                        .steps = whole(object, "steps", 1, most_steps),
                        .schedule = choice<Schedule>(object, "schedule"),
                        .warm_up = number(object, "warm_up", 1),
                        .check_every = whole(object, "check_every", 0, most_steps),
                        .rate = number(object, "rate", largest)};
    Job& job = result.job;
    read_network(object, job);
    // Resuming takes a pass for each step that Adam's corrections last, so a beta stays clear of 1.
    constexpr double most_beta = 0.99999;
    job.rule = {choice<Optimizer>(object, "optimizer"), number(object, "momentum", below_one),
                number(object, "beta1", most_beta), number(object, "beta2", most_beta),
                number(object, "epsilon", 1)};
    job.batch_size = whole(object, "batch_size", 1, UINT32_MAX);
    job.shuffle = object.at("shuffle").get<bool>();
    for (const json& entry : list(object, "members"))
      job.members.push_back(member(entry, job.network.shapes().size()));
    require(!job.members.empty(), "members");
    return result;
  }

  RunState state(const json& object, const SavedPlan& plan) const {
    RunState result;
    result.pace.steps = whole(object, "steps", 1, plan.steps);
    result.done = whole(object, "done", 0, result.pace.steps);
    result.pace.anchor = whole(object, "anchor", 0, result.done);
    result.pace.anchor_share = number(object, "anchor_share", 1);
    const std::size_t last_check = plan.check_every > 0 ? result.done : 0;
    result.checked = whole(object, "checked", result.finished() ? last_check : 0, last_check);
    result.seconds = number(object, "seconds", largest);
    result.first_loss = object.at("first_loss").get<double>();
    result.validation.total_weight = number(object, "total_weight", largest);
    return result;
  }

  const std::string& name_;
};

}  // namespace

std::string describe_checkpoint(const Checkpoint& checkpoint) {
  const json header = {{"release", checkpoint.release},
                       {"flags", checkpoint.flags},
                       {"table", to_header(checkpoint.table)},
                       {"plan", to_header(checkpoint.plan)},
                       {"device", checkpoint.device},
                       {"setup", checkpoint.setup},
                       {"memory_budget", checkpoint.memory_budget},
                       {"linear_loss", checkpoint.linear_loss},
                       {"state", to_header(checkpoint.state)}};
  return header.dump(-1, ' ', false, json::error_handler_t::replace);
}

Checkpoint parse_checkpoint_header(std::string_view text, const std::string& name) {
  try {
    return HeaderReader(name).checkpoint(json::parse(text));
  } catch (const json::exception& error) {
    fail_damaged_checkpoint(name, printable(error.what()));
  }
}

bool same_plan(const SavedPlan& first, const SavedPlan& second) {
  return to_header(first) == to_header(second) &&
         std::ranges::equal(first.job.bases, second.job.bases, {}, &Basis::values, &Basis::values);
}

void fail_damaged_checkpoint(const std::string& name, std::string_view fault) {
  fail(fmt::format("{}: the checkpoint is damaged: {}.", name, fault),
       "Use another copy of it, or leave out --resume to start again.");
}

}  // namespace sprat::store
