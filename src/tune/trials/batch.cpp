#include "tune/trials/batch.h"

#include <algorithm>

#include "base/random.h"
#include "train/recipe.h"
#include "train/streaming.h"

namespace sprat::tuning {

BatchResult run_batch(const SearchData& shared, const TrialBatch& batch,
                      std::optional<double> seconds, Context& context) {
  const double start = context.seconds();
  const Dataset& data = shared.prepared.data;
  const training::Plan plan = batch_plan(shared, batch);
  training::LoopSettings settings = {.silent = true, .keep_best_on_stop = true};
  if (seconds) settings.deadline = start + *seconds;
  training::Trained trained = training::run_plan(plan, data, settings, context);

  BatchResult result = {.steps = trained.steps};
  std::size_t next = 0;
  for (const TrialSpec& entry : batch.entries) {
    TrialOutput& finish = result.entries.emplace_back();
    const std::size_t first = std::exchange(next, next + entry.splits.size());
    if (std::ranges::any_of(std::span(trained.members).subspan(first, entry.splits.size()),
                            &Parameters::empty))
      continue;
    for (std::size_t member = first; member < next; ++member) {
      finish.members.push_back(std::move(trained.members[member]));
      finish.held_out.push_back(std::move(trained.held_out[member]));
    }
    finish.set_aside =
        context.backend()
            .predictor(plan.job.network, finish.members)
            ->predict(data, std::vector<Rows>(entry.splits.size(), shared.set_aside));
  }
  result.seconds = (context.seconds() - start) * static_cast<double>(trained.threads);
  return result;
}

training::Plan batch_plan(const SearchData& shared, const TrialBatch& batch) {
  training::Plan plan = training::empty_plan(shared.prepared, batch.entries.front().recipe);
  for (const TrialSpec& entry : batch.entries) {
    std::vector<Member> members;
    members.reserve(entry.splits.size());
    for (const std::size_t split : entry.splits) {
      members.push_back({derive_seed(derive_seed(entry.seed, split), members.size()),
                         shared.splits[split].rows, shared.splits[split].held_out});
    }
    training::add_members(plan, std::move(members), shared.prepared, entry.recipe);
    plan.groups.push_back(entry.splits.size());
  }
  training::stream_rows(plan, shared.prepared);
  training::set_steps(plan, batch.steps);
  return plan;
}

}  // namespace sprat::tuning
