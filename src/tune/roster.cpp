#include "tune/roster.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>

#include "base/arithmetic.h"
#include "train/recipe.h"

namespace sprat::tuning {

void Roster::enter(const SearchPoint& point, Recipe recipe) {
  entrants_.push_back(
      {point, {.number = size() + 1, .recipe = std::move(recipe)}, derive_seed(seed_, size())});
}

std::size_t Roster::steps(const Recipe& recipe) const {
  return recipe.epochs * divide_up(track_.member_rows, recipe.batch_size);
}

double Roster::work(const Recipe& recipe) const {
  return step_work(track_.course.prepared, recipe) * static_cast<double>(steps(recipe));
}

double Roster::weights(const Recipe& recipe) const {
  return training::network_of(track_.course.prepared, recipe).parameter_count();
}

double Roster::member_seconds(std::size_t index) const {
  const Entrant& entrant = entrants_[index];
  const Recipe& recipe = entrant.trial.recipe;
  return entrant.step_seconds ? *entrant.step_seconds * static_cast<double>(steps(recipe))
                              : work(recipe) * seconds_spent_ / work_done_;
}

Errand Roster::errand(std::size_t index, std::vector<std::size_t> lanes, double length) const {
  const Entrant& entrant = entrants_[index];
  Errand errand = {index, {entrant.trial.recipe, entrant.seed, std::move(lanes)}};
  Recipe& recipe = errand.entry.recipe;
  const auto all = static_cast<double>(steps(recipe));
  errand.steps = static_cast<std::size_t>(std::ceil(length * all));
  const auto members = static_cast<double>(errand.entry.lanes.size());
  errand.seconds = members * member_seconds(index) * length;
  errand.weights = members * weights(recipe);
  // A short run is decayed nearly as much in all, so that it ranks as the long one would.
  if (recipe.optimizer == Optimizer::adamw) recipe.weight_decay /= std::max(length, 0.25);
  return errand;
}

std::size_t Roster::reusable_runs(std::size_t index, const Round& round) const {
  const Entrant& entrant = entrants_[index];
  return entrant.trial.length == round.length ? std::min(entrant.runs.size(), round.folds) : 0;
}

std::vector<Errand> Roster::errands(std::size_t index, const Round& round) const {
  const std::size_t first = reusable_runs(index, round);
  const std::size_t parts = divide_up(round.folds - first, round.together);
  std::vector<Errand> errands;
  for (std::size_t part = 0; part < parts; ++part) {
    const Range range = share(round.folds - first, part, parts);
    std::vector<std::size_t> lanes(range.size());
    std::iota(lanes.begin(), lanes.end(), first + range.begin);
    errands.push_back(errand(index, std::move(lanes), round.length));
  }
  return errands;
}

void Roster::record_time(const Errand& errand, const Delivery& delivery) {
  Entrant& entrant = entrants_[errand.owner];
  const double steps =
      delivery.share * static_cast<double>(errand.steps * errand.entry.lanes.size());
  entrant.trial.seconds += delivery.seconds;
  if (steps == 0) return;
  entrant.step_seconds = delivery.seconds / steps;
  seconds_spent_ += delivery.seconds;
  work_done_ += steps * step_work(track_.course.prepared, errand.entry.recipe);
}

void Roster::score(Entrant& entrant, const Round& round, const Examiner& examiner) const {
  Trial& trial = entrant.trial;
  trial.round = round.number;
  trial.folds = round.folds;
  trial.loss.reset();
  const auto diverged = [](const Run& run) {
    return run.parameters.empty() ||
           !std::ranges::all_of(run.set_aside, [](float output) { return std::isfinite(output); });
  };
  if (std::ranges::none_of(entrant.runs, diverged)) {
    entrant.sharpness = sharpness_of(track_.course, entrant.runs);
    const double loss = examiner.score(examiner.marks(entrant.runs, entrant.sharpness));
    if (std::isfinite(loss)) trial.loss = loss;
  }
  if (!trial.loss) entrant.runs.clear();
}

void Roster::advance(std::span<const std::size_t> entrants, const Round& round,
                     std::optional<double> deadline, Dispatcher& dispatcher) {
  struct Arrivals {
    std::vector<Run> runs;
    std::size_t missing = 0;
    double share = 1;
  };
  const Examiner examiner = Examiner::of_held_out(track_.course, round.folds);
  std::map<std::size_t, Arrivals> arrivals;
  const auto settle = [&](std::size_t index) {
    Entrant& entrant = entrants_[index];
    Arrivals& own = arrivals[index];
    if (own.missing > 0 || own.share < round.least_share) return;
    std::move(entrant.runs.begin(),
              entrant.runs.begin() + static_cast<std::ptrdiff_t>(reusable_runs(index, round)),
              own.runs.begin());
    entrant.runs = std::move(own.runs);
    entrant.trial.length = round.length * own.share;
    if (entrant.trial.folds == 0) ++finished_;
    score(entrant, round, examiner);
  };

  std::vector<Errand> all;
  for (const std::size_t index : entrants) {
    std::vector<Errand> own = errands(index, round);
    arrivals[index] = {std::vector<Run>(round.folds), own.size()};
    std::ranges::move(own, std::back_inserter(all));
    settle(index);
  }
  dispatcher.run(all, deadline, [&](std::size_t place, Delivery delivery) {
    const Errand& errand = all[place];
    record_time(errand, delivery);
    Arrivals& own = arrivals[errand.owner];
    for (std::size_t i = 0; i < delivery.runs.size(); ++i)
      own.runs[errand.entry.lanes[i]] = std::move(delivery.runs[i]);
    own.share = std::min(own.share, delivery.share);
    --own.missing;
    settle(errand.owner);
    if (round.number > 1) return;
    std::vector<std::size_t> best = first_that_fit(survivors(), round.folds);
    best.push_back(0);
    keep_only(best);
  });
}

std::vector<std::size_t> Roster::ranked(bool with_runs_only) const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < size(); ++index) {
    const Entrant& entrant = entrants_[index];
    if (with_runs_only ? !entrant.runs.empty() : entrant.trial.folds > 0) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const Trial& trial = entrants_[index].trial;
    return std::tuple(!trial.loss, -static_cast<int>(trial.round), trial.loss);
  });
  return order;
}

std::vector<std::size_t> Roster::first_that_fit(std::vector<std::size_t> indices,
                                                std::size_t folds) const {
  double total = 0;
  for (std::size_t count = 0; count < indices.size(); ++count) {
    total += static_cast<double>(folds) * weights(entrants_[indices[count]].trial.recipe);
    if (count == most_promoted || (count > 0 && total > most_weights_)) indices.resize(count);
  }
  return indices;
}

void Roster::keep_only(std::span<const std::size_t> indices) {
  for (std::size_t index = 0; index < size(); ++index) {
    std::vector<Run>& runs = entrants_[index].runs;
    if (!runs.empty() && std::ranges::find(indices, index) == indices.end()) runs = {};
  }
}

}  // namespace sprat::tuning
