#include "tune/search/study.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>

#include "base/arithmetic.h"
#include "train/recipe.h"

namespace sprat::tuning {

void Study::add(const SearchPoint& point, Recipe recipe) {
  states_.push_back(
      {point, {.number = size() + 1, .recipe = std::move(recipe)}, derive_seed(seed_, size())});
}

std::size_t Study::steps(const Recipe& recipe) const {
  return recipe.epochs * divide_up(validation_.member_rows, recipe.batch_size);
}

double Study::work(const Recipe& recipe) const {
  return step_work(validation_.shared.prepared, recipe) * static_cast<double>(steps(recipe));
}

double Study::weights(const Recipe& recipe) const {
  return training::network_of(validation_.shared.prepared, recipe).parameter_count();
}

double Study::member_seconds(std::size_t index) const {
  const TrialState& state = states_[index];
  const Recipe& recipe = state.trial.recipe;
  return state.step_seconds ? *state.step_seconds * static_cast<double>(steps(recipe))
                            : work(recipe) * seconds_spent_ / work_done_;
}

Request Study::request(std::size_t index, std::vector<std::size_t> splits, double length) const {
  const TrialState& state = states_[index];
  Request request = {index, {state.trial.recipe, state.seed, std::move(splits)}};
  Recipe& recipe = request.entry.recipe;
  const auto all = static_cast<double>(steps(recipe));
  request.steps = static_cast<std::size_t>(std::ceil(length * all));
  const auto members = static_cast<double>(request.entry.splits.size());
  request.seconds = members * member_seconds(index) * length;
  request.weights = members * weights(recipe);
  // A short run is decayed nearly as much in all, so that it ranks as the long one would.
  if (recipe.optimizer == Optimizer::adamw) recipe.weight_decay /= std::max(length, 0.25);
  return request;
}

std::size_t Study::reusable_runs(std::size_t index, const Round& round) const {
  const TrialState& state = states_[index];
  return state.trial.length == round.length ? std::min(state.runs.size(), round.folds) : 0;
}

std::vector<Request> Study::requests(std::size_t index, const Round& round) const {
  const std::size_t first = reusable_runs(index, round);
  const std::size_t parts = divide_up(round.folds - first, round.together);
  std::vector<Request> requests;
  for (std::size_t part = 0; part < parts; ++part) {
    const Range range = share(round.folds - first, part, parts);
    std::vector<std::size_t> splits(range.size());
    std::iota(splits.begin(), splits.end(), first + range.begin);
    requests.push_back(request(index, std::move(splits), round.length));
  }
  return requests;
}

void Study::record_time(const Request& request, const Response& response) {
  TrialState& state = states_[request.owner];
  const double steps =
      response.share * static_cast<double>(request.steps * request.entry.splits.size());
  state.trial.seconds += response.seconds;
  if (steps == 0) return;
  state.step_seconds = response.seconds / steps;
  seconds_spent_ += response.seconds;
  work_done_ += steps * step_work(validation_.shared.prepared, request.entry.recipe);
}

void Study::score(TrialState& state, const Round& round, const Scorer& scorer) const {
  Trial& trial = state.trial;
  trial.round = round.number;
  trial.folds = round.folds;
  trial.loss.reset();
  trial.aim.reset();
  const auto diverged = [](const Run& run) {
    return run.parameters.empty() ||
           !std::ranges::all_of(run.set_aside, [](float output) { return std::isfinite(output); });
  };
  if (std::ranges::none_of(state.runs, diverged)) {
    state.logit_scale = logit_scale_of(validation_.shared, state.runs);
    const double loss = scorer.score(scorer.predict(state.runs, state.logit_scale));
    if (std::isfinite(loss)) trial.loss = loss;
  }
  if (!trial.loss) return state.runs.clear();
  const training::Prepared& prepared = validation_.shared.prepared;
  if (!prepared.target.metric) return;
  const infer::HeldOutOutputs outputs =
      held_out_outputs(validation_.shared, state.runs, state.logit_scale);
  const double value = infer::attainable_metric(
      infer::pool_members({&outputs, 1}, prepared.data, prepared.target), prepared.target);
  if (!std::isnan(value)) trial.aim = value;
}

void Study::advance(std::span<const std::size_t> candidates, const Round& round,
                    std::optional<double> deadline, Dispatcher& dispatcher) {
  struct Argroups {
    std::vector<Run> runs;
    std::size_t missing = 0;
    double share = 1;
  };
  const Scorer scorer = Scorer::of_held_out(validation_.shared, round.folds);
  std::map<std::size_t, Argroups> argroups;
  const auto settle = [&](std::size_t index) {
    TrialState& state = states_[index];
    Argroups& own = argroups[index];
    if (own.missing > 0 || own.share < round.least_share) return;
    std::move(state.runs.begin(),
              state.runs.begin() + static_cast<std::ptrdiff_t>(reusable_runs(index, round)),
              own.runs.begin());
    state.runs = std::move(own.runs);
    state.trial.length = round.length * own.share;
    if (state.trial.folds == 0) ++finished_;
    score(state, round, scorer);
  };

  std::vector<Request> all;
  for (const std::size_t index : candidates) {
    std::vector<Request> own = requests(index, round);
    argroups[index] = {std::vector<Run>(round.folds), own.size()};
    std::ranges::move(own, std::back_inserter(all));
    settle(index);
  }
  dispatcher.run(all, deadline, [&](std::size_t place, Response response) {
    const Request& request = all[place];
    record_time(request, response);
    Argroups& own = argroups[request.owner];
    for (std::size_t i = 0; i < response.runs.size(); ++i)
      own.runs[request.entry.splits[i]] = std::move(response.runs[i]);
    own.share = std::min(own.share, response.share);
    --own.missing;
    settle(request.owner);
    if (round.number > 1) return;
    std::vector<std::size_t> best = first_that_fit(survivors(), round.folds);
    best.push_back(0);
    keep_only(best);
  });
}

std::vector<std::size_t> Study::ranked(bool with_runs_only) const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < size(); ++index) {
    const TrialState& state = states_[index];
    if (with_runs_only ? !state.runs.empty() : state.trial.folds > 0) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const Trial& trial = states_[index].trial;
    const double shortfall =
        trial.aim ? infer::shortfall(*validation_.shared.prepared.target.metric, *trial.aim) : 0;
    return std::tuple(!trial.loss, -static_cast<int>(trial.round), shortfall, trial.loss);
  });
  return order;
}

std::vector<std::size_t> Study::first_that_fit(std::vector<std::size_t> indices,
                                               std::size_t folds) const {
  double total = 0;
  for (std::size_t count = 0; count < indices.size(); ++count) {
    total += static_cast<double>(folds) * weights(states_[indices[count]].trial.recipe);
    if (count == most_promoted || (count > 0 && total > most_weights_)) indices.resize(count);
  }
  return indices;
}

void Study::keep_only(std::span<const std::size_t> indices) {
  for (std::size_t index = 0; index < size(); ++index) {
    std::vector<Run>& runs = states_[index].runs;
    if (!runs.empty() && std::ranges::find(indices, index) == indices.end()) runs = {};
  }
}

}  // namespace sprat::tuning
