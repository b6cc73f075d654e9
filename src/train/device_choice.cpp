#include "train/device_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/stopwatch.h"
#include "base/text.h"
#include "train/devices.h"
#include "train/streaming.h"

namespace sprat {
namespace {

/// Starting a driver and racing it take a good part of this. For a shorter job no GPU library is
/// even loaded.
constexpr double start_seconds = 2;
/// The first job on a device also compiles for some 4 s, which a time limit must be able to spare.
constexpr double least_time_limit = 10;
/// A core's products in a second, as the default recipe gets them.
constexpr double core_speed = 1e10;
/// Below this many products, a step on one core is over before one on a GPU could be.
constexpr double least_step_products = 2e4;
/// A near tie goes to the CPU, so that noise seldom changes the device, and with it the model.
constexpr double least_lead = 1.25;
constexpr double trial_seconds = 0.03;

/// The seconds that one unit takes, where `work(count)` does `count` of them.
double time_units(Context& context, FunctionRef<void(std::size_t)> work) {
  const auto clock = [&] {
    context.poll();
    return context.seconds();
  };
  return measure(work, {trial_seconds, 1}, clock).seconds;
}

/// Takes up the GPU if `time` shows that it is faster. Returns the reason either way.
std::string race(Context& context, std::string_view unit, FunctionRef<double(Backend&)> time) {
  try {
    std::unique_ptr<Backend> gpu = open_gpu(context.pool());
    if (!gpu) return "there is no usable GPU; `sprat devices` says why";
    const double on_cpu = time(context.backend());
    const double on_gpu = time(*gpu);
    if (on_gpu * least_lead > on_cpu) {
      return fmt::format("{} takes {} here and {} on {}", unit, duration(on_cpu), duration(on_gpu),
                         gpu->device());
    }
    context.use(std::move(gpu));
    return fmt::format("{} takes {} here and {} on the CPU", unit, duration(on_gpu),
                       duration(on_cpu));
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::failure) throw;
    std::string reason = error.what();
    if (reason.ends_with('.')) reason.pop_back();
    return reason;
  }
}

double cpu_seconds(double products, Context& context) {
  return products / core_speed / static_cast<double>(context.pool().size());
}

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
      return count_of(weights, "weight is", "weights are") + " too few to keep a GPU busy";
    }
    const double seconds = cpu_seconds(3 * products * static_cast<double>(plan.steps), context);
    if (seconds < start_seconds ||
        deadline.value_or(INFINITY) - context.seconds() < least_time_limit)
      return "the job is about over by the time a GPU has started";
    return race(context, "a step", [&](Backend& backend) {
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

void choose_device(const Network& network, std::size_t members, std::size_t rows,
                   Context& context) {
  context.settle_device([&]() -> std::string {
    const double products = network.products_per_row() * static_cast<double>(members * rows);
    if (cpu_seconds(products, context) < start_seconds) return {};
    const std::vector<Parameters> stand_ins(members, textbook_parameters(network, 0));
    Dataset block(std::min<std::size_t>(rows, 2048), network.inputs());
    std::fill_n(block.row(0), block.rows() * block.stride(), 0.0F);
    std::vector<RowIndex> all(block.rows());
    std::iota(all.begin(), all.end(), 0);
    return race(context, "a block of rows", [&](Backend& backend) {
      const auto predictor = backend.predictor(network, stand_ins);
      return time_units(context, [&](std::size_t blocks) {
        for (; blocks > 0; --blocks) predictor->predict(block, std::vector<Rows>(members, all));
      });
    });
  });
  context.backend().keep(nullptr);
  if (context.backend().device() != "cpu") context.note_device(1, "");
}

}  // namespace sprat
