#include "tune/ensemble/streamed_refit.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "train/recipe.h"
#include "tune/ensemble/blend.h"

namespace sprat::tuning {
namespace {

/// The search's data, cut down to the rows that the stream never trains on.
SearchData reserved_data(const ValidationPlan& validation, std::size_t splits) {
  const training::Prepared& prepared = validation.shared.prepared;
  const auto reserved = [&](const std::vector<RowIndex>& rows) {
    return std::vector(rows.begin(), std::ranges::lower_bound(rows, prepared.reserved_rows()));
  };
  SearchData shared = {prepared, {}, reserved(validation.shared.set_aside)};
  for (const MemberRows& split : std::span(validation.shared.splits).first(splits)) {
    if (std::vector<RowIndex> held_out = reserved(split.held_out); !held_out.empty())
      shared.splits.push_back({{}, std::move(held_out)});
  }
  return shared;
}

struct Stage {
  std::size_t index = 0;  ///< In the study.
  TrialBatch batch;
  std::size_t least_steps = 0;  ///< As many as it had in the search.
  double seconds = 0;
};

/// More rows ask for wider layers, which the trial gets only if memory allows.
Recipe grown_recipe(const TrialState& state, const Study& study, const StreamedRefit& refit) {
  const training::Prepared& prepared = refit.validation.shared.prepared;
  Hyperparameters options = refit.options;
  const auto recipe = [&] {
    return Space(prepared, options, prepared.stream->rows()).recipe(state.point);
  };
  if (study.weights(recipe()) > refit.most_weights) options.hidden = state.trial.recipe.hidden;
  return recipe();
}

Stage stage_for(std::size_t index, const Study& study, const StreamedRefit& refit,
                const SearchData& shared, std::size_t threads) {
  const TrialState& state = study[index];
  TrialSpec entry = {grown_recipe(state, study, refit), state.seed,
                     std::vector<std::size_t>(shared.splits.size())};
  std::iota(entry.splits.begin(), entry.splits.end(), 0);
  const std::size_t steps =
      entry.recipe.epochs * divide_up(shared.prepared.stream->rows(), entry.recipe.batch_size);
  const auto searched = static_cast<double>(study.steps(state.trial.recipe));
  const double growth = static_cast<double>(steps) * step_work(shared.prepared, entry.recipe) /
                        study.work(state.trial.recipe);
  return {index,
          {{std::move(entry)}, steps},
          std::min(static_cast<std::size_t>(searched * state.trial.length), steps),
          study.member_seconds(index) * growth *
              static_cast<double>(divide_up(shared.splits.size(), threads))};
}

}  // namespace

Found refit_on_stream(const StreamedRefit& refit, Study& study, TuneReport& report,
                      Context& context) {
  const SearchData shared =
      reserved_data(refit.validation, std::min(refit.members, refit.validation.trial_splits));
  if (shared.splits.empty() || shared.set_aside.empty()) return {};
  const Scorer scorer = Scorer::of_set_aside(shared);

  std::vector<Bag> bags;
  std::vector<RowPredictions> predictions;
  std::vector<std::vector<Run>> kept;
  FoundOutputs outputs;
  std::vector<double> weights(refit.chosen.size());
  for (std::size_t rank = 0; rank < refit.chosen.size() && !context.wind_down(); ++rank) {
    const Stage stage = stage_for(refit.chosen[rank], study, refit, shared, context.pool().size());
    std::optional<double> seconds;
    if (refit.deadline) seconds = *refit.deadline - context.seconds();
    // Only the first is worth cutting short.
    const double share = bags.empty() ? static_cast<double>(stage.least_steps) /
                                            static_cast<double>(stage.batch.steps)
                                      : 0.8;
    if (seconds && *seconds < share * stage.seconds) continue;
    BatchResult result;
    try {
      result = run_batch(shared, stage.batch, seconds, context);
    } catch (const Error& error) {
      // A stop before a stage's first step must not cost the bags that are finished.
      if (error.kind() != Error::Kind::interrupted || !context.wind_down()) throw;
      break;
    }
    Trial& trial = study[stage.index].trial;
    trial.seconds += result.seconds;
    std::vector<Run> runs = runs_of(std::move(result.entries.front()));
    if (runs.empty() || result.steps < stage.least_steps) continue;

    trial.recipe = stage.batch.entries.front().recipe;
    Bag& bag = bags.emplace_back();
    bag = {training::network_of(shared.prepared, trial.recipe),
           {},
           logit_scale_of(shared, runs),
           trial.weight};
    predictions.push_back(scorer.predict(runs, bag.logit_scale));
    for (Run& run : runs) bag.members.push_back(std::move(run.parameters));
    outputs.add(shared, kept.emplace_back(std::move(runs)), bag.logit_scale, bag.weight);
    weights[rank] = trial.weight;
  }
  if (bags.empty()) return {};

  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t rank = 0; rank < weights.size(); ++rank)
    study[refit.chosen[rank]].trial.weight = weights[rank] /= total;
  for (Bag& bag : bags) bag.weight /= total;
  std::erase(weights, 0);
  scorer.write_scores(mix(predictions, weights), report);
  Found found = outputs.pooled(shared.prepared);
  found.bags = std::move(bags);
  return found;
}

}  // namespace sprat::tuning
