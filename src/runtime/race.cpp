#include "runtime/race.h"

#include <fmt/core.h>

#include "base/stopwatch.h"
#include "base/text.h"
#include "runtime/devices.h"

namespace sprat {
namespace {

/// Starting a driver and racing it take a good part of this.
constexpr double start_seconds = 2;
/// A core's products in a second, as the default recipe gets them.
constexpr double core_speed = 1e10;
/// A near tie goes to the CPU, so that noise seldom changes the device, and with it the model.
constexpr double least_lead = 1.25;
constexpr double trial_seconds = 0.03;

}  // namespace

bool outlasts_gpu_start(double products, Context& context) {
  return products / core_speed / static_cast<double>(context.pool().size()) >= start_seconds;
}

double time_units(Context& context, FunctionRef<void(std::size_t)> work) {
  const auto clock = [&] {
    context.poll();
    return context.seconds();
  };
  return measure(work, {trial_seconds, 1}, clock).seconds;
}

std::string race_gpu(Context& context, std::string_view unit, FunctionRef<double(Backend&)> time) {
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

}  // namespace sprat
