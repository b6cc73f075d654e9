#include "tune/heat.h"

#include <algorithm>

#include "base/random.h"
#include "train/recipe.h"
#include "train/streaming.h"

namespace sprat::tuning {

HeatResult run_heat(const Course& course, const Heat& heat, std::optional<double> seconds,
                    Context& context) {
  const double start = context.seconds();
  const Dataset& data = course.prepared.data;
  const training::Plan plan = heat_plan(course, heat);
  training::LoopSettings settings = {.silent = true, .keep_best_on_stop = true};
  if (seconds) settings.deadline = start + *seconds;
  training::Trained trained = training::run_plan(plan, data, settings, context);

  HeatResult result = {.steps = trained.steps};
  std::size_t next = 0;
  for (const Entry& entry : heat.entries) {
    Finish& finish = result.entries.emplace_back();
    const std::size_t first = std::exchange(next, next + entry.lanes.size());
    if (std::ranges::any_of(std::span(trained.members).subspan(first, entry.lanes.size()),
                            &Parameters::empty))
      continue;
    for (std::size_t member = first; member < next; ++member) {
      finish.members.push_back(std::move(trained.members[member]));
      finish.held_out.push_back(std::move(trained.held_out[member]));
    }
    finish.set_aside = context.backend()
                           .predictor(plan.job.network, finish.members)
                           ->predict(data, std::vector<Rows>(entry.lanes.size(), course.set_aside));
  }
  result.seconds = (context.seconds() - start) * static_cast<double>(trained.threads);
  return result;
}

training::Plan heat_plan(const Course& course, const Heat& heat) {
  training::Plan plan = training::empty_plan(course.prepared, heat.entries.front().recipe);
  for (const Entry& entry : heat.entries) {
    std::vector<Member> members;
    members.reserve(entry.lanes.size());
    for (const std::size_t lane : entry.lanes) {
      members.push_back({derive_seed(derive_seed(entry.seed, lane), members.size()),
                         course.lanes[lane].rows, course.lanes[lane].held_out});
    }
    training::add_members(plan, std::move(members), course.prepared, entry.recipe);
    plan.rivals.push_back(entry.lanes.size());
  }
  training::stream_rows(plan, course.prepared);
  training::set_steps(plan, heat.steps);
  return plan;
}

}  // namespace sprat::tuning
