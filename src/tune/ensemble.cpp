#include "tune/ensemble.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/arithmetic.h"

#include "train/recipe.h"
#include "tune/blend.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t most_bags = 8;
constexpr std::size_t most_candidates = 24;
constexpr std::size_t most_judges = 4;
constexpr double enough_members = 10;
/// A refitted member that the clock cuts to less than this share of its steps is thrown away.
constexpr double least_share = 0.7;

/// Those of the last round. If it was cut off before half had finished, all its entrants.
std::vector<std::size_t> finalists(const Roster& roster) {
  std::vector<std::size_t> all = roster.survivors();
  const std::size_t last = roster[all.front()].trial.round;
  const auto through = static_cast<std::size_t>(std::ranges::count_if(
      all, [&](std::size_t index) { return roster[index].trial.round == last; }));
  all.resize(std::min(2 * through >= all.size() ? through : all.size(), most_candidates));
  return all;
}

}  // namespace

Ensemble::Ensemble(Roster& roster, const Track& track, std::size_t members, std::uint64_t seed)
    : roster_(roster), track_(track) {
  const std::vector<std::size_t> candidates = finalists(roster);
  std::size_t lanes = track.trial_lanes;
  for (const std::size_t index : candidates) lanes = std::min(lanes, roster[index].runs.size());
  const Examiner examiner = Examiner::of_held_out(track.course, lanes);
  std::vector<Marks> marks;
  marks.reserve(candidates.size());
  for (const std::size_t index : candidates)
    marks.push_back(examiner.marks(roster[index].runs, roster[index].sharpness));

  const std::vector<double> weights =
      blend_weights(marks, examiner, std::min(members, most_bags), seed);

  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (weights[i] == 0) continue;
    roster[candidates[i]].trial.weight = weights[i];
    parts_.push_back({candidates[i], weights[i]});
  }
  roster.keep_only(chosen());
  std::ranges::stable_sort(parts_, std::greater(), &Part::weight);
  allot_places(members);
  if (parts_.size() > 1 && track.course.prepared.target.task == Task::classification)
    factor_ = best_factor(examiner);
}

std::vector<std::size_t> Ensemble::chosen() const {
  std::vector<std::size_t> indices;
  indices.reserve(parts_.size());
  for (const Part& part : parts_) indices.push_back(part.index);
  return indices;
}

void Ensemble::allot_places(std::size_t members) {
  for (Part& part : parts_) part.places = 1;
  for (std::size_t given = parts_.size(); given < members; ++given) {
    ++std::ranges::max_element(parts_, {}, [](const Part& part) {
        return part.weight / (static_cast<double>(part.places) + 0.5);
      })->places;
  }
}

Marks Ensemble::marks(const Examiner& examiner, double factor) const {
  std::vector<Marks> marks;
  std::vector<double> weights;
  for (const Part& part : parts_) {
    const Entrant& entrant = roster_[part.index];
    marks.push_back(examiner.marks(entrant.runs, entrant.sharpness * factor));
    weights.push_back(part.weight);
  }
  return mix(marks, weights);
}

/// A mean of calibrated models is too timid where they disagree. The prior is `calibrate`'s.
double Ensemble::best_factor(const Examiner& examiner) const {
  constexpr double stride = 0.1;
  double least = std::numeric_limits<double>::infinity();
  for (int strides = 0;; ++strides) {
    const double extra = stride * strides;
    const double cost =
        examiner.mean_loss(marks(examiner, 1 + extra)) * static_cast<double>(examiner.size()) +
        8 * extra * extra;
    if (strides > 0 && (!(cost < least) || strides > 10)) return 1 + extra - stride;
    least = cost;
  }
}

void Ensemble::score(TuneReport& report) const {
  const Examiner examiner = Examiner::of_set_aside(track_.course);
  examiner.write_scores(marks(examiner, factor_), report);
}

/// Members that validate, to tell as many others, which have all rows, where to stop.
Errand Ensemble::refit_errand(const Part& part, std::size_t judges) const {
  const std::vector<Lane>& all = track_.course.lanes;
  const std::size_t whole = all.size() - 1;
  std::vector<std::size_t> lanes(2 * judges, whole);
  for (std::size_t i = 0; i < judges; ++i)
    lanes[i] = track_.trial_lanes + (next_lane_ + i) % (whole - track_.trial_lanes);
  Errand errand = roster_.errand(part.index, std::move(lanes), 1);
  const double growth =
      static_cast<double>(all[whole].rows.size()) / static_cast<double>(track_.member_rows);
  errand.steps = static_cast<std::size_t>(static_cast<double>(errand.steps) * growth);
  errand.seconds *= growth;
  errand.entry.seed = derive_seed(errand.entry.seed, part.errands);
  return errand;
}

std::vector<Errand> Ensemble::plan_refit(double seconds, const Dispatcher& dispatcher) {
  std::size_t judges = std::min(divide_up(track_.judging_lanes, 3), most_judges);
  const auto one_each = [&] {
    std::vector<Errand> errands;
    errands.reserve(parts_.size());
    for (const Part& part : parts_) errands.push_back(refit_errand(part, judges));
    return errands;
  };
  while (judges > 1 && dispatcher.duration(one_each()) > seconds) --judges;

  // Every part gets one errand first, and then the one that has the fewest members for its weight.
  std::vector<std::size_t> members;
  members.reserve(parts_.size());
  for (const Part& part : parts_) members.push_back(part.refitted.size());
  std::vector<Errand> errands;
  for (;;) {
    std::optional<std::size_t> next;
    const auto claim = [&](std::size_t i) {
      return parts_[i].weight / (static_cast<double>(members[i]) + 1e-3);
    };
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (members[i] < parts_[i].places && (!next || claim(i) > claim(*next))) next = i;
    }
    if (!next) return errands;
    Part& part = parts_[*next];
    errands.push_back(refit_errand(part, judges));
    if (dispatcher.duration(errands) > seconds) {
      errands.pop_back();
      members[*next] = part.places;
      continue;
    }
    ++part.errands;
    next_lane_ += judges;
    members[*next] += 2 * judges;
  }
}

bool Ensemble::refit(double seconds, std::optional<double> deadline, Dispatcher& dispatcher) {
  const std::vector<Errand> errands = plan_refit(seconds, dispatcher);
  bool any = false;
  dispatcher.run(errands, deadline, [&](std::size_t index, Delivery delivery) {
    const Errand& errand = errands[index];
    roster_.record_time(errand, delivery);
    if (delivery.share < least_share) return;
    Part& part = *std::ranges::find(parts_, errand.owner, &Part::index);
    for (std::size_t i = 0; i < delivery.runs.size(); ++i) {
      const bool validates = i < delivery.runs.size() / 2;
      part.refitted.emplace(std::tuple(validates, errand.entry.seed, i),
                            std::move(delivery.runs[i].parameters));
      any = true;
    }
    while (part.refitted.size() > part.places) part.refitted.erase(std::prev(part.refitted.end()));
  });
  return any;
}

std::vector<Bag> Ensemble::take_bags() {
  std::vector<Bag> bags;
  for (Part& part : parts_) {
    Entrant& entrant = roster_[part.index];
    Bag& bag = bags.emplace_back();
    bag = {training::network_of(track_.course.prepared, entrant.trial.recipe),
           {},
           entrant.sharpness * factor_,
           part.weight};
    for (auto& [order, member] : part.refitted) bag.members.push_back(std::move(member));
    // Members from the search have seen fewer rows, so they only fill out a thin bag.
    const auto enough = static_cast<std::size_t>(std::ceil(part.weight * enough_members));
    const std::size_t wanted = bag.members.empty() ? part.places : std::min(part.places, enough);
    for (Run& run : entrant.runs) {
      if (bag.members.size() < wanted) bag.members.push_back(std::move(run.parameters));
    }
    entrant.runs.clear();
  }
  return bags;
}

}  // namespace sprat::tuning
