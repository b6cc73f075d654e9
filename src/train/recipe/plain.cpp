// The textbook network of --plain.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/random.h"
#include "model/model_data.h"
#include "store/model_file.h"
#include "system/files.h"
#include "train/recipe.h"
#include "train/streaming.h"

namespace sprat::training {

Plan plain_plan(const Prepared& prepared, const Hyperparameters& options, Context& context) {
  std::vector<std::size_t> hidden = options.hidden.value_or(std::vector<std::size_t>{64, 64});
  std::optional<store::StateDict> start;
  if (options.init) start = store::load_state_dict(*options.init);
  if (start && !options.hidden) hidden.assign(start->widths.begin() + 1, start->widths.end() - 1);

  Plan plan = {.schedule = options.schedule.value_or(Schedule::constant),
               .rate = options.lr.value_or(1e-3)};
  Job& job = plan.job;
  job.network = network_for(prepared.encoding, prepared.target, hidden,
                            options.activation.value_or(Activation::relu));
  if (start && start->widths != job.network.chain().widths) {
    fail(tr("{}: its layers are {}, but this table and these flags need {}.",
            system::input_name(*options.init), fmt::join(start->widths, "-"),
            fmt::join(job.network.chain().widths, "-")),
         tr("The first number counts the inputs, and the last the outputs: one for two classes or "
            "regression."));
  }
  const std::size_t members = options.members.value_or(1);
  require_memory_for(job.network, members, prepared.data.rows(), context);
  job.rule = {options.optimizer.value_or(Optimizer::adam), options.momentum.value_or(0)};
  job.batch_size = std::min(options.batch_size.value_or(32), prepared.total_rows());
  job.shuffle = options.shuffle;
  job.precision = options.precision.value_or(Precision::float32);

  Member pattern = {.dropout = options.dropout.value_or(0)};
  pattern.rows.resize(prepared.data.rows());
  std::iota(pattern.rows.begin(), pattern.rows.end(), 0);
  const Rate rate = {
      plan.rate, options.weight_decay.value_or(job.rule.optimizer == Optimizer::adamw ? 0.01 : 0)};
  pattern.rates.assign(job.network.shapes().size(), {rate, rate});
  job.members.assign(members, pattern);
  for (std::size_t index = 0; index < members; ++index) {
    Member& member = job.members[index];
    member.seed = derive_seed(options.seed, 2 * index);
    member.start = start
                       ? start->parameters
                       : textbook_parameters(job.network, derive_seed(options.seed, 2 * index + 1));
  }

  stream_rows(plan, prepared);
  plan.steps = options.epochs.value_or(100) * plan.steps_per_epoch();
  return plan;
}

}  // namespace sprat::training
