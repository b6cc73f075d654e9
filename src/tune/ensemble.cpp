#include "tune/ensemble.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "train/metrics.h"
#include "tune/blend.h"

namespace sprat {
namespace {

constexpr std::size_t most_bags = 8;
constexpr std::size_t most_candidates = 24;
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
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (weights[i] == 0) continue;
    roster[candidates[i]].trial.weight = weights[i];
    parts_.push_back({candidates[i], weights[i]});
    chosen.push_back(candidates[i]);
  }
  roster.keep_only(chosen);
  std::ranges::stable_sort(parts_, std::greater(), &Part::weight);
  allot_places(members);
  if (parts_.size() > 1 && track.course.prepared.target.task == Task::classification)
    factor_ = best_factor(examiner);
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
  const Prepared& prepared = track_.course.prepared;
  const Examiner examiner = Examiner::of_set_aside(track_.course);
  const Marks mixed = marks(examiner, factor_);
  report.validation_rows = examiner.size();
  report.validation_loss = examiner.score(mixed);
  report.validation_error = examiner.standard_error(mixed);
  const double constant =
      constant_loss(network_for(prepared.encoding, prepared.target, {}, Activation::identity),
                    prepared.data, track_.course.set_aside);
  report.constant_loss = prepared.target.task == Task::regression
                             ? prepared.target.spread * std::sqrt(constant)
                             : constant;
}

bool Ensemble::refit(double seconds, std::optional<double> deadline, Dispatcher& dispatcher) {
  const std::size_t lanes = track_.course.lanes.size() - track_.trial_lanes;
  const std::size_t together = std::min(track_.judging_lanes, lanes);
  const double growth = static_cast<double>(track_.course.lanes.back().rows.size()) /
                        static_cast<double>(track_.member_rows);

  // Each next errand goes to the part that has the fewest members for its weight.
  std::vector<Errand> errands;
  std::vector<Part*> owners;
  std::vector<std::pair<Part*, std::size_t>> wanting;
  for (Part& part : parts_) wanting.emplace_back(&part, part.refitted.size());
  while (std::erase_if(wanting, [](const auto& one) { return one.second >= one.first->places; }),
         !wanting.empty()) {
    auto& [part, members] = *std::ranges::max_element(wanting, {}, [](const auto& one) {
      return one.first->weight / (static_cast<double>(one.second) + 0.5);
    });
    std::vector<std::size_t> own(together);
    for (std::size_t i = 0; i < together; ++i)
      own[i] = track_.trial_lanes + (next_lane_ + i) % lanes;
    errands.push_back(roster_.errand(part->index, std::move(own), 1));
    Errand& errand = errands.back();
    errand.steps = static_cast<std::size_t>(static_cast<double>(errand.steps) * growth);
    errand.seconds *= growth;
    errand.entry.seed = derive_seed(errand.entry.seed, part->errands);
    if (dispatcher.duration(errands) > seconds) {
      errands.pop_back();
      members = part->places;
      continue;
    }
    owners.push_back(part);
    ++part->errands;
    next_lane_ += std::min(together, part->places - members);
    members += together;
  }

  // The members keep the order of the errands, whenever each comes in.
  std::vector<std::vector<Run>> runs(errands.size());
  const auto collect = [&] {
    for (std::size_t index = 0; index < runs.size(); ++index) {
      for (Run& run : runs[index]) owners[index]->refitted.push_back(std::move(run.parameters));
    }
  };
  try {
    dispatcher.run(errands, deadline, [&](std::size_t index, Delivery delivery) {
      roster_.record_time(errands[index], delivery);
      if (delivery.share >= least_share) runs[index] = std::move(delivery.runs);
    });
  } catch (const Error&) {
    collect();
    throw;
  }
  collect();
  return std::ranges::any_of(runs, [](const std::vector<Run>& own) { return !own.empty(); });
}

std::vector<Bag> Ensemble::take_bags() {
  const Prepared& prepared = track_.course.prepared;
  std::vector<Bag> bags;
  for (Part& part : parts_) {
    Entrant& entrant = roster_[part.index];
    const Recipe& recipe = entrant.trial.recipe;
    std::vector<Parameters> members = std::move(part.refitted);
    for (Run& run : entrant.runs) members.push_back(std::move(run.parameters));
    members.resize(std::min(members.size(), part.places));
    bags.push_back(
        {network_for(prepared.encoding, prepared.target, recipe.hidden, recipe.activation),
         std::move(members), entrant.sharpness * factor_, part.weight});
  }
  return bags;
}

}  // namespace sprat
