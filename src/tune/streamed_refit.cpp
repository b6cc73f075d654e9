#include "tune/streamed_refit.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "train/recipe.h"
#include "tune/blend.h"

namespace sprat::tuning {
namespace {

/// The search's course, cut down to the rows that the stream never trains on.
Course reserved_course(const Track& track, std::size_t lanes) {
  const training::Prepared& prepared = track.course.prepared;
  const auto reserved = [&](const std::vector<RowIndex>& rows) {
    return std::vector(rows.begin(), std::ranges::lower_bound(rows, prepared.reserved_rows()));
  };
  Course course = {prepared, {}, reserved(track.course.set_aside)};
  for (const Lane& lane : std::span(track.course.lanes).first(lanes)) {
    if (std::vector<RowIndex> held_out = reserved(lane.held_out); !held_out.empty())
      course.lanes.push_back({{}, std::move(held_out)});
  }
  return course;
}

struct Stage {
  std::size_t index = 0;  ///< In the roster.
  Heat heat;
  std::size_t least_steps = 0;  ///< As many as it had in the search.
  double seconds = 0;
};

/// More rows ask for wider layers, which the trial gets only if there is room.
Recipe grown_recipe(const Entrant& entrant, const Roster& roster, const StreamedRefit& refit) {
  const training::Prepared& prepared = refit.track.course.prepared;
  TrainOptions options = refit.options;
  const auto recipe = [&] {
    return Space(prepared, options, prepared.stream->rows()).recipe(entrant.point);
  };
  if (roster.weights(recipe()) > refit.most_weights) options.hidden = entrant.trial.recipe.hidden;
  return recipe();
}

Stage stage_for(std::size_t index, const Roster& roster, const StreamedRefit& refit,
                const Course& course, std::size_t threads) {
  const Entrant& entrant = roster[index];
  Entry entry = {grown_recipe(entrant, roster, refit), entrant.seed,
                 std::vector<std::size_t>(course.lanes.size())};
  std::iota(entry.lanes.begin(), entry.lanes.end(), 0);
  const std::size_t steps =
      entry.recipe.epochs * divide_up(course.prepared.stream->rows(), entry.recipe.batch_size);
  const auto searched = static_cast<double>(roster.steps(entrant.trial.recipe));
  const double growth = static_cast<double>(steps) * step_work(course.prepared, entry.recipe) /
                        roster.work(entrant.trial.recipe);
  return {index,
          {{std::move(entry)}, steps},
          std::min(static_cast<std::size_t>(searched * entrant.trial.length), steps),
          roster.member_seconds(index) * growth *
              static_cast<double>(divide_up(course.lanes.size(), threads))};
}

}  // namespace

std::vector<Bag> refit_on_stream(const StreamedRefit& refit, Roster& roster, TuneReport& report,
                                 Context& context) {
  const Course course =
      reserved_course(refit.track, std::min(refit.members, refit.track.trial_lanes));
  if (course.lanes.empty() || course.set_aside.empty()) return {};
  const Examiner examiner = Examiner::of_set_aside(course);

  std::vector<Bag> bags;
  std::vector<Marks> marks;
  std::vector<double> weights(refit.chosen.size());
  for (std::size_t rank = 0; rank < refit.chosen.size() && !context.wind_down(); ++rank) {
    const Stage stage = stage_for(refit.chosen[rank], roster, refit, course, context.pool().size());
    std::optional<double> seconds;
    if (refit.deadline) seconds = *refit.deadline - context.seconds();
    // Only the first is worth cutting short.
    const double share = bags.empty() ? static_cast<double>(stage.least_steps) /
                                            static_cast<double>(stage.heat.steps)
                                      : 0.8;
    if (seconds && *seconds < share * stage.seconds) continue;
    HeatResult result;
    try {
      result = run_heat(course, stage.heat, seconds, context);
    } catch (const Error& error) {
      // A stop before a stage's first step must not cost the bags that are finished.
      if (error.kind() != Error::Kind::interrupted || !context.wind_down()) throw;
      break;
    }
    Trial& trial = roster[stage.index].trial;
    trial.seconds += result.seconds;
    std::vector<Run> runs = runs_of(std::move(result.entries.front()));
    if (runs.empty() || result.steps < stage.least_steps) continue;

    trial.recipe = stage.heat.entries.front().recipe;
    Bag& bag = bags.emplace_back();
    bag = {training::network_of(course.prepared, trial.recipe),
           {},
           sharpness_of(course, runs),
           trial.weight};
    marks.push_back(examiner.marks(runs, bag.sharpness));
    for (Run& run : runs) bag.members.push_back(std::move(run.parameters));
    weights[rank] = trial.weight;
  }
  if (bags.empty()) return {};

  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t rank = 0; rank < weights.size(); ++rank)
    roster[refit.chosen[rank]].trial.weight = weights[rank] /= total;
  for (Bag& bag : bags) bag.weight /= total;
  std::erase(weights, 0);
  examiner.write_scores(mix(marks, weights), report);
  return bags;
}

}  // namespace sprat::tuning
