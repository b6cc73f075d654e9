#include "train/recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "model/model_data.h"
#include "train/bag.h"
#include "train/recipe/initialization.h"
#include "train/splits.h"
#include "train/streaming.h"

namespace sprat::training {
namespace {

constexpr UpdateRule default_rule = {Optimizer::adamw, 0, 0.9, 0.95};

/// Into how many parts the rows are cut, of which each member holds out one.
std::size_t fold_count(const Prepared& prepared, std::size_t members) {
  if (!prepared.encoding.rules.holds_out_less()) return std::clamp<std::size_t>(members, 5, 10);
  // No member trains on the rows that a stream leaves out, so all of them might as well be scored.
  return prepared.stream ? std::clamp<std::size_t>(members, 2, 10) : 10;
}

std::vector<Member> bag_members(const Prepared& prepared, std::size_t count, std::uint64_t seed) {
  const Dataset& data = prepared.data;
  if (prepared.validation) {
    std::vector<Member> members(
        count, {.rows = rows_other_than({}, data), .held_out = prepared.validation->rows});
    for (std::size_t index = 0; index < count; ++index)
      members[index].seed = derive_seed(seed, index);
    return members;
  }
  const std::size_t folds = fold_count(prepared, count);
  return prepared.keys.has_groups_or_times()
             ? keyed_members({prepared.name, data, prepared.target.task, prepared.keys}, count,
                             folds, seed)
             : fold_members(data, prepared.target.task, count, folds, seed, prepared.keys);
}

/// `rate` and `decay` are those of a layer with one input. Decay is scaled up as the rate is
/// scaled down, so that all layers shrink alike.
void set_rates(const Network& network, double rate, double decay, Member& member) {
  for (std::size_t layer = 0; layer < network.shapes().size(); ++layer) {
    const double root = std::sqrt(static_cast<double>(fan_in(network, layer)));
    member.rates.push_back({{rate / root, decay * root}, {0.3 * rate}});
  }
}

/// The last layer's bias at the start, for a member that trains on some rows. That of all rows is
/// theirs too if the split is stratified, but would otherwise tell of those that it is scored on.
auto prior_of(const Network& network, const Prepared& prepared) {
  return [&, of_all = network.objective->initial_bias(network.outputs(), prepared.data)](
             Rows rows) -> std::vector<float> {
    if (!prepared.skewed_splits) return of_all;
    std::vector<float> bias;
    for (const double output :
         network.objective->best_constant(network.outputs(), prepared.data, rows))
      bias.push_back(static_cast<float>(output));
    return bias;
  };
}

}  // namespace

Network network_of(const Prepared& prepared, const Recipe& recipe) {
  return network_for(prepared.encoding, prepared.target, recipe.hidden, recipe.activation);
}

Plan empty_plan(const Prepared& prepared, const Recipe& recipe) {
  Plan plan = {.schedule = recipe.schedule, .warm_up = 0.05, .rate = recipe.lr};
  Job& job = plan.job;
  if (prepared.target.metric.value_or(Metric::log_loss) != Metric::log_loss)
    plan.judged = prepared.target;
  job.network = network_of(prepared, recipe);
  job.bases = bases_for(prepared, recipe);
  job.rule = default_rule;
  job.rule.optimizer = recipe.optimizer;
  job.rule.momentum = recipe.momentum;
  job.batch_size = recipe.batch_size;
  job.shuffle = recipe.shuffle;
  job.precision = recipe.precision;
  return plan;
}

void add_members(Plan& plan, std::vector<Member> members, const Prepared& prepared,
                 const Recipe& recipe) {
  Job& job = plan.job;
  const double rate = recipe.lr * last_root(recipe);
  const double decay = recipe.weight_decay / last_root(recipe);
  const auto prior = prior_of(job.network, prepared);
  for (Member& member : members) {
    member.start = starting_parameters(job, prior(member.rows), ~member.seed);
    screen_start(member, job, prepared, member.rows);
    set_rates(job.network, rate, decay, member);
    member.scale_rate = {2 * rate, recipe.selection * decay};
    member.dropout = recipe.dropout;
    job.members.push_back(std::move(member));
  }
}

void set_steps(Plan& plan, std::size_t steps) {
  plan.steps = steps;
  plan.check_every =
      divide_up(steps, std::clamp<std::size_t>(steps / plan.steps_per_epoch(), 8, 25));
}

void require_memory_for(const Network& network, std::size_t members, std::size_t rows,
                        Context& context) {
  // Besides the back end's own: the start, the average, the best and a packed copy; then each
  // row's index, twice, and the outputs for those held out.
  const double numbers =
      4 * network.parameter_count() +
      static_cast<double>(rows) * (2 + static_cast<double>(network.outputs()) / 2);
  // The placeholders are numbered to tell this "of" from that of a part and its whole.
  context.require_memory(
      context.backend().bytes_needed(network, members) +
          static_cast<double>(members) * numbers * sizeof(float),
      tr("{0} of {1}", count_of(members, "network"), fmt::join(network.chain().widths, "-")),
      tr("Use narrower layers with --hidden, or fewer --members."));
}

Plan default_plan(const Prepared& prepared, const Hyperparameters& options, Context& context) {
  const Dataset& data = prepared.data;
  if (data.rows() < 5) {
    fail(tr("{}: {} too few to train on some and validate on the rest.", prepared.name,
            count_of(data.rows(), "row is", "rows are")),
         tr("Give at least 5, or use --plain, which trains on all rows."));
  }
  const auto [count, hidden, patience] = default_sizes(prepared, options);
  require_memory_for(network_for(prepared.encoding, prepared.target, hidden, Activation::identity),
                     count, data.rows(), context);
  std::vector<Member> members = bag_members(prepared, count, options.seed);
  const std::size_t most_rows = std::ranges::max_element(members, {}, [](const Member& member) {
                                  return member.rows.size();
                                })->rows.size();
  const Recipe recipe =
      default_recipe(prepared, options, prepared.stream ? prepared.stream->rows() : most_rows);
  Plan plan = empty_plan(prepared, recipe);
  add_members(plan, std::move(members), prepared, recipe);
  stream_rows(plan, prepared);
  set_steps(plan, recipe.epochs * plan.steps_per_epoch());
  plan.patience = patience;
  return plan;
}

std::vector<RowIndex> baseline_rows(const Plan& plan, const Member& member, const Dataset& data) {
  return plan.stream ? rows_other_than(member.held_out, data) : member.rows;
}

Plan linear_plan(const Prepared& prepared, const Plan& plan) {
  const std::size_t rows = prepared.data.rows();
  Plan linear = {
      .steps = 200, .schedule = Schedule::cosine, .warm_up = 0.05, .check_every = 20, .rate = 0.05};
  Job& job = linear.job;
  // Embeddings feed a hidden layer. With no activation, and a unit for each output, it stays
  // linear.
  const std::size_t width = std::clamp<std::size_t>(plan.job.network.outputs(), 8, 128);
  job.network = network_for(prepared.encoding, prepared.target, {width}, Activation::identity);
  job.rule = default_rule;
  job.batch_size = std::clamp<std::size_t>(
      static_cast<std::size_t>(2 * std::sqrt(static_cast<double>(rows))), 32, 512);
  job.bases = bases_for(prepared, {.batch_size = job.batch_size});
  const auto prior = prior_of(job.network, prepared);
  const std::size_t members = prepared.validation ? 1 : plan.job.members.size();
  for (const Member& twin :
       std::span(plan.job.members).first(std::min(members, fold_count(prepared, members)))) {
    const Rate rate = {linear.rate, 0.01};
    job.members.push_back({twin.seed,
                           baseline_rows(plan, twin, prepared.data),
                           twin.held_out,
                           starting_parameters(job, prior(twin.rows), ~twin.seed),
                           std::vector<LayerRates>(2, {rate, rate}),
                           {linear.rate}});
    screen_start(job.members.back(), job, prepared, job.members.back().rows);
  }
  return linear;
}

}  // namespace sprat::training
