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

constexpr std::size_t default_members = 8;
/// Adam's step for a layer with one input. A layer's own is this over the root of its inputs.
constexpr double unit_rate = 0.07;
constexpr double default_smoothness = 0.9;
constexpr UpdateRule default_rule = {Optimizer::adamw, 0, 0.9, 0.95};

std::size_t root_of(std::size_t rows, double factor, double least, double most) {
  return static_cast<std::size_t>(
      std::clamp(factor * std::sqrt(static_cast<double>(rows)), least, most));
}

std::vector<std::size_t> default_hidden(const Prepared& prepared) {
  const std::size_t classes = prepared.target.labels.size();
  const std::size_t rows = prepared.total_rows();
  const bool large = rows >= 30000 || (rows >= 3000 && prepared.data.inputs() > 64) || classes > 16;
  const std::size_t width = classes > 128 ? 256 : large ? 128 : 64;
  return {width, width};
}

/// With few rows for each input, detail could only be noise.
std::size_t default_waves(std::size_t rows, std::size_t inputs) {
  return std::min(root_of(rows, 0.2, 12, 32), rows / inputs / 2);
}

/// Decay on both an input's scale and its weights acts as a lasso on that input. This is the
/// scales' decay as a multiple of the weights': none, unless the table is wide for its rows.
double selection_strength(std::size_t rows, std::size_t inputs) {
  const double shape = static_cast<double>(inputs) / static_cast<double>(rows);
  return std::clamp(8 * (shape - 0.05), 0.0, 4.0);
}

/// Batches of nearly equal size: a very short last one would add noise.
std::size_t even_batch(std::size_t rows) {
  return divide_up(rows, divide_up(rows, root_of(rows, 2, 32, 512)));
}

/// Larger tables need fewer passes, and past some 30,000 rows far fewer.
std::size_t default_epochs(std::size_t rows) {
  const auto count = static_cast<double>(rows);
  const double epochs =
      36 * std::pow(5000 / count, 0.3) * std::pow(std::min(30000 / count, 1.0), 0.3);
  return static_cast<std::size_t>(std::max(std::round(epochs), 2.0));
}

/// Weight decay is set by its total effect: left to it, a weight would end the run smaller by
/// exp(-shrinkage), whatever the number of steps. More rows need less.
double default_decay(std::size_t rows, std::size_t steps) {
  const double shrinkage = 6 * std::sqrt(std::min(5000 / static_cast<double>(rows), 1.0));
  const double mean_rate = unit_rate / 2;
  return shrinkage / (mean_rate * std::max(static_cast<double>(steps), 300.0));
}

/// --lr and --weight-decay are those of the last layer. This turns them into those of a layer with
/// one input.
double last_root(const Recipe& recipe) {
  return std::sqrt(static_cast<double>(recipe.hidden.back()));
}

/// `rate` and `decay` are those of a layer with one input. Decay is scaled up as the rate is
/// scaled down, so that all layers shrink alike.
void set_rates(const Network& network, double rate, double decay, Member& member) {
  for (const LayerShape& shape : network.shapes()) {
    const double root = std::sqrt(static_cast<double>(shape.inputs));
    member.rates.push_back({{rate / root, decay * root}, {rate / 10}});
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

std::size_t curve_bins(std::size_t rows) { return root_of(rows, 0.5, 8, 64); }

Recipe default_recipe(const Prepared& prepared, const Hyperparameters& options,
                      std::size_t member_rows) {
  const std::size_t rows = prepared.total_rows();
  const std::size_t inputs = prepared.data.inputs();
  Recipe recipe = {
      .hidden = options.hidden.value_or(default_hidden(prepared)),
      .activation = options.activation.value_or(Activation::silu),
      .optimizer = options.optimizer.value_or(default_rule.optimizer),
      .schedule = options.schedule.value_or(Schedule::cosine),
      .momentum = options.momentum.value_or(0),
      .dropout = options.dropout.value_or(prepared.target.task == Task::regression ? 0.05 : 0.15),
      .batch_size = std::min(options.batch_size.value_or(even_batch(member_rows)), member_rows),
      .epochs = options.epochs.value_or(default_epochs(rows)),
      .knots = options.knots.value_or(curve_bins(rows)),
      .waves = options.waves.value_or(default_waves(rows, inputs)),
      .smoothness = options.smoothness.value_or(default_smoothness),
      .selection = options.selection.value_or(selection_strength(rows, inputs)),
      .shuffle = options.shuffle};
  const double root = last_root(recipe);
  const std::size_t steps = recipe.epochs * divide_up(member_rows, recipe.batch_size);
  recipe.lr = options.lr.value_or(unit_rate / root);
  recipe.weight_decay = options.weight_decay.value_or(
      recipe.optimizer == Optimizer::adamw ? default_decay(rows, steps) * root : 0);
  return recipe;
}

Network network_of(const Prepared& prepared, const Recipe& recipe) {
  return network_for(prepared.encoding, prepared.target, recipe.hidden, recipe.activation);
}

Plan empty_plan(const Prepared& prepared, const Recipe& recipe) {
  Plan plan = {.schedule = recipe.schedule, .warm_up = 0.05, .rate = recipe.lr};
  Job& job = plan.job;
  job.network = network_of(prepared, recipe);
  job.bases = bases_for(prepared.encoding, recipe.waves, recipe.smoothness);
  job.rule = default_rule;
  job.rule.optimizer = recipe.optimizer;
  job.rule.momentum = recipe.momentum;
  job.batch_size = recipe.batch_size;
  job.shuffle = recipe.shuffle;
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
  context.require_memory(
      context.backend().bytes_needed(network, members) +
          static_cast<double>(members) * numbers * sizeof(float),
      fmt::format("{} of {}", count_of(members, "network"), fmt::join(network.chain().widths, "-")),
      "Use narrower layers with --hidden, or fewer --members.");
}

Plan default_plan(const Prepared& prepared, const Hyperparameters& options, Context& context) {
  const Dataset& data = prepared.data;
  if (data.rows() < 5) {
    fail(fmt::format("{}: {} too few to train on some and validate on the rest.", prepared.name,
                     count_of(data.rows(), "row is", "rows are")),
         "Give at least 5, or use --plain, which trains on all rows.");
  }
  const std::size_t count = options.members.value_or(default_members);
  require_memory_for(
      network_for(prepared.encoding, prepared.target,
                  options.hidden.value_or(default_hidden(prepared)), Activation::identity),
      count, data.rows(), context);
  std::vector<Member> members =
      prepared.keys.has_groups_or_times()
          ? keyed_members({prepared.name, data, prepared.target.task, prepared.keys}, count,
                          options.seed)
          : fold_members(data, prepared.target.task, count, options.seed, prepared.keys);
  const std::size_t most_rows = std::ranges::max_element(members, {}, [](const Member& member) {
                                  return member.rows.size();
                                })->rows.size();
  const Recipe recipe =
      default_recipe(prepared, options, prepared.stream ? prepared.stream->rows() : most_rows);
  Plan plan = empty_plan(prepared, recipe);
  add_members(plan, std::move(members), prepared, recipe);
  stream_rows(plan, prepared);
  set_steps(plan, recipe.epochs * plan.steps_per_epoch());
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
  job.bases = bases_for(prepared.encoding, 0, 0);
  job.rule = default_rule;
  job.batch_size = root_of(rows, 2, 32, 512);
  const auto prior = prior_of(job.network, prepared);
  const std::size_t members = plan.job.members.size();
  for (const Member& twin :
       std::span(plan.job.members).first(std::min(members, fold_count(rows, members)))) {
    const Rate rate = {linear.rate, 0.01};
    job.members.push_back({twin.seed,
                           baseline_rows(plan, twin, prepared.data),
                           twin.held_out,
                           starting_parameters(job, prior(twin.rows), ~twin.seed),
                           std::vector<LayerRates>(2, {rate, rate}),
                           {linear.rate}});
  }
  return linear;
}

}  // namespace sprat::training
