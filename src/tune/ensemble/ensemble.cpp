#include "tune/ensemble/ensemble.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/arithmetic.h"

#include "train/recipe.h"
#include "tune/ensemble/blend.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t most_bags = 8;
constexpr std::size_t most_candidates = 24;
constexpr std::size_t most_validators = 4;
constexpr double enough_members = 10;
/// A refitted member that the clock cuts to less than this share of its steps is thrown away.
constexpr double least_share = 0.7;

/// Those of the last round. If it was cut off before half had finished, all its candidates.
std::vector<std::size_t> finalists(const Study& study) {
  std::vector<std::size_t> all = study.survivors();
  const std::size_t last = study[all.front()].trial.round;
  const auto through = static_cast<std::size_t>(std::ranges::count_if(
      all, [&](std::size_t index) { return study[index].trial.round == last; }));
  all.resize(std::min(2 * through >= all.size() ? through : all.size(), most_candidates));
  return all;
}

}  // namespace

Ensemble::Ensemble(Study& study, const ValidationPlan& validation, std::size_t members,
                   std::uint64_t seed)
    : study_(study), validation_(validation) {
  const std::vector<std::size_t> candidates = finalists(study);
  std::size_t splits = validation.trial_splits;
  for (const std::size_t index : candidates) splits = std::min(splits, study[index].runs.size());
  const Scorer scorer = Scorer::of_held_out(validation.shared, splits);
  std::vector<RowPredictions> predictions;
  predictions.reserve(candidates.size());
  for (const std::size_t index : candidates)
    predictions.push_back(scorer.predict(study[index].runs, study[index].logit_scale));

  const std::vector<double> weights =
      blend_weights(predictions, scorer, std::min(members, most_bags), seed);

  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (weights[i] == 0) continue;
    study[candidates[i]].trial.weight = weights[i];
    parts_.push_back({candidates[i], weights[i]});
  }
  study.keep_only(chosen());
  std::ranges::stable_sort(parts_, std::greater(), &Part::weight);
  allot_places(members);
  if (parts_.size() > 1 && scorer.objective().traits().has_logits) factor_ = best_factor(scorer);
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

RowPredictions Ensemble::predict(const Scorer& scorer, double factor) const {
  std::vector<RowPredictions> predictions;
  std::vector<double> weights;
  for (const Part& part : parts_) {
    const TrialState& state = study_[part.index];
    predictions.push_back(scorer.predict(state.runs, state.logit_scale * factor));
    weights.push_back(part.weight);
  }
  return mix(predictions, weights);
}

/// A mean of calibrated models is too timid where they disagree. The prior is `calibrate`'s.
double Ensemble::best_factor(const Scorer& scorer) const {
  constexpr double stride = 0.1;
  double least = std::numeric_limits<double>::infinity();
  for (int strides = 0;; ++strides) {
    const double extra = stride * strides;
    const double cost =
        scorer.mean_loss(predict(scorer, 1 + extra)) * static_cast<double>(scorer.size()) +
        8 * extra * extra;
    if (strides > 0 && (!(cost < least) || strides > 10)) return 1 + extra - stride;
    least = cost;
  }
}

void Ensemble::score(TuneReport& report) const {
  const Scorer scorer = Scorer::of_set_aside(validation_.shared);
  scorer.write_scores(predict(scorer, factor_), report);
}

Found Ensemble::predictions() const {
  FoundOutputs outputs;
  for (const Part& part : parts_) {
    const TrialState& state = study_[part.index];
    outputs.add(validation_.shared, state.runs, state.logit_scale * factor_, part.weight);
  }
  return outputs.pooled(validation_.shared.prepared);
}

/// Members that validate, to tell as many others, which have all rows, where to stop.
Request Ensemble::refit_request(const Part& part, std::size_t validators) const {
  const std::vector<MemberRows>& all = validation_.shared.splits;
  const std::size_t whole = all.size() - 1;
  std::vector<std::size_t> splits(2 * validators, whole);
  for (std::size_t i = 0; i < validators; ++i)
    splits[i] = validation_.trial_splits + (next_split_ + i) % (whole - validation_.trial_splits);
  Request request = study_.request(part.index, std::move(splits), 1);
  const double growth =
      static_cast<double>(all[whole].rows.size()) / static_cast<double>(validation_.member_rows);
  request.steps = static_cast<std::size_t>(static_cast<double>(request.steps) * growth);
  request.seconds *= growth;
  request.entry.seed = derive_seed(request.entry.seed, part.requests);
  return request;
}

std::vector<Request> Ensemble::plan_refit(double seconds, const Dispatcher& dispatcher) {
  std::size_t validators = std::min(divide_up(validation_.scoring_splits, 3), most_validators);
  const auto one_each = [&] {
    std::vector<Request> requests;
    requests.reserve(parts_.size());
    for (const Part& part : parts_) requests.push_back(refit_request(part, validators));
    return requests;
  };
  while (validators > 1 && dispatcher.duration(one_each()) > seconds) --validators;

  // Every part gets one request first, and then the one that has the fewest members for its weight.
  std::vector<std::size_t> members;
  members.reserve(parts_.size());
  for (const Part& part : parts_) members.push_back(part.refitted.size());
  std::vector<Request> requests;
  for (;;) {
    std::optional<std::size_t> next;
    const auto claim = [&](std::size_t i) {
      return parts_[i].weight / (static_cast<double>(members[i]) + 1e-3);
    };
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (members[i] < parts_[i].places && (!next || claim(i) > claim(*next))) next = i;
    }
    if (!next) return requests;
    Part& part = parts_[*next];
    requests.push_back(refit_request(part, validators));
    if (dispatcher.duration(requests) > seconds) {
      requests.pop_back();
      members[*next] = part.places;
      continue;
    }
    ++part.requests;
    next_split_ += validators;
    members[*next] += 2 * validators;
  }
}

bool Ensemble::refit(double seconds, std::optional<double> deadline, Dispatcher& dispatcher) {
  const std::vector<Request> requests = plan_refit(seconds, dispatcher);
  bool any = false;
  dispatcher.run(requests, deadline, [&](std::size_t index, Response response) {
    const Request& request = requests[index];
    study_.record_time(request, response);
    if (response.share < least_share) return;
    Part& part = *std::ranges::find(parts_, request.owner, &Part::index);
    for (std::size_t i = 0; i < response.runs.size(); ++i) {
      const bool validates = i < response.runs.size() / 2;
      part.refitted.emplace(std::tuple(validates, request.entry.seed, i),
                            std::move(response.runs[i].parameters));
      any = true;
    }
    while (part.refitted.size() > part.places) part.refitted.erase(std::prev(part.refitted.end()));
  });
  return any;
}

std::vector<Bag> Ensemble::take_bags() {
  std::vector<Bag> bags;
  for (Part& part : parts_) {
    TrialState& state = study_[part.index];
    Bag& bag = bags.emplace_back();
    bag = {training::network_of(validation_.shared.prepared, state.trial.recipe),
           {},
           state.logit_scale * factor_,
           part.weight};
    for (auto& [order, member] : part.refitted) bag.members.push_back(std::move(member));
    // Members from the search have seen fewer rows, so they only fill out a thin bag.
    const auto enough = static_cast<std::size_t>(std::ceil(part.weight * enough_members));
    const std::size_t wanted = bag.members.empty() ? part.places : std::min(part.places, enough);
    for (Run& run : state.runs) {
      if (bag.members.size() < wanted) bag.members.push_back(std::move(run.parameters));
    }
    state.runs.clear();
  }
  return bags;
}

}  // namespace sprat::tuning
