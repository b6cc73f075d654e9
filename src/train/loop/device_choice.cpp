#include <cmath>

#include "base/text.h"
#include "runtime/devices.h"
#include "train/loop.h"
#include "train/streaming.h"

namespace sprat::training {
namespace {

/// The first job on a device compiles for some 4 s, which a time limit must be able to spare.
constexpr double least_time_limit = 10;
/// Below this many products, a step on one core is over before one on a GPU could be.
constexpr double least_step_products = 2e4;

}  // namespace

void choose_device(const Plan& plan, const Dataset& data, Context& context,
                   std::optional<double> deadline) {
  const Job& job = plan.job;
  const std::size_t members = job.members.size();
  context.backend().keep(nullptr);  // An earlier table may have had the same address.
  context.settle_device([&]() -> std::string {
    const double products =
        job.network.products_per_row() * static_cast<double>(job.batch_size * members);
    if (products < least_step_products) {
      const auto weights = static_cast<std::uint64_t>(job.network.parameter_count());
      return tr("{} too few to keep a GPU busy", count_of(weights, "weight is", "weights are"));
    }
    if (!outlasts_gpu_start(3 * products * static_cast<double>(plan.steps), context) ||
        deadline.value_or(INFINITY) - context.seconds() < least_time_limit)
      return tr("the job is about over by the time a GPU has started");
    return use_gpu_if_faster(context, tr("a step"), [&](Backend& backend) {
      backend.keep(&data);
      const auto trainer = make_trainer(plan, data, backend);
      return time_units(context, [&](std::size_t steps) {
        std::vector<double> losses(steps);
        // At a rate of nothing, no member can diverge.
        trainer->run_for_mean(std::vector<float>(steps), members, losses);
      });
    });
  });
  context.backend().keep(&data);
}

}  // namespace sprat::training
