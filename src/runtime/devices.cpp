#include "runtime/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backend/cpu/cpu.h"
#include "backend/gpu/gpu.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat {
namespace {

using gpu::Adapter;

/// Starting a driver and timing it take a good part of this.
constexpr double start_seconds = 2;
/// A core's products in a second, as the default recipe gets them.
constexpr double core_speed = 1e10;
/// A near tie goes to the CPU, so that noise seldom changes the device, and with it the model.
constexpr double least_lead = 1.25;
constexpr double trial_seconds = 0.03;

/// `family` is "cuda", "opencl", or "gpu" for both.
std::vector<Adapter> adapters_of(std::string_view family) {
  // A driver's threads do not survive a fork, and a child that used it would wait for them for
  // ever.
  static const system::ProcessId loader = system::this_process();
  if (loader != system::this_process()) {
    return {{{.id = std::string(family),
              .reason = tr("this process was forked after its parent had loaded the GPU drivers. "
                           "Start it with spawn instead.")}}};
  }
  std::vector<Adapter> adapters;
  if (family != "opencl") adapters = gpu::cuda_adapters();
  if (family != "cuda") std::ranges::move(gpu::opencl_adapters(), std::back_inserter(adapters));
  return adapters;
}

/// A card before the processor's own graphics, and those before a CPU. Ties go to the first.
const Adapter& most_promising(const std::vector<Adapter>& adapters) {
  return *std::ranges::max_element(adapters, {}, [](const Adapter& adapter) {
    return std::tuple(adapter.device.usable, adapter.device.gpu, !adapter.integrated);
  });
}

bool is_usable_gpu(const Adapter& adapter) { return adapter.device.usable && adapter.device.gpu; }

[[noreturn]] void fail_without_gpu(const std::vector<Adapter>& adapters) {
  std::string reasons;
  for (const Adapter& adapter : adapters) {
    const Device& device = adapter.device;
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "\n  ", device.id,
                           device.usable ? tr("it is a CPU; name it to use it.") : device.reason);
  }
  fail(tr("--device gpu: there is no usable GPU."), reasons);
}

Adapter find_adapter(const std::string& name) {
  const std::string family = name.substr(0, name.find(':'));
  const bool numbered = family != name;
  std::size_t index = 0;
  const char* end = name.data() + name.size();
  const auto whole_number = [&] {
    const auto [stop, error] = std::from_chars(name.data() + family.size() + 1, end, index);
    return error == std::errc() && stop == end;
  };
  if (name != "gpu" &&
      ((family != "cuda" && family != "opencl") || (numbered && !whole_number()))) {
    fail_usage(tr("--device must be auto, cpu, gpu, cuda[:N] or opencl[:N], not {}.", quote(name)));
  }

  const std::vector<Adapter> adapters = adapters_of(family);
  if (name == "gpu" && !is_usable_gpu(most_promising(adapters))) fail_without_gpu(adapters);
  const bool no_devices = adapters[0].device.id == family;
  if (numbered && !no_devices && index >= adapters.size()) {
    fail(tr("--device {}: there {} only {}, counted from 0.", name,
            adapters.size() == 1 ? "is" : "are", count_of(adapters.size(), "such device")),
         tr("`sprat devices` lists them."));
  }
  const Adapter& adapter = numbered && !no_devices ? adapters[index] : most_promising(adapters);
  if (!adapter.device.usable) {
    fail(adapter.device.name.empty()
             ? tr("--device {}: it cannot be used.", name)
             : tr("--device {}: {} cannot be used.", name, adapter.device.name),
         adapter.device.reason);
  }
  return adapter;
}

}  // namespace

std::vector<Device> list_devices() {
  std::vector<Device> devices = {{.id = "cpu",
                                  .name = printable(system::processor_name()) + ", " +
                                          count_of(system::usable_cores(), "core"),
                                  .memory = system::available_memory(),
                                  .capability = std::string(cpu::instruction_sets().front().name),
                                  .usable = true}};
  for (const Adapter& adapter : adapters_of("gpu")) devices.push_back(adapter.device);
  return devices;
}

std::unique_ptr<Backend> open_backend(const std::string& name, ThreadPool& pool) {
  if (name == "auto" || name == "cpu") return cpu::make_backend(pool);
  return gpu::make_backend(find_adapter(name), pool);
}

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

std::string use_gpu_if_faster(Context& context, std::string_view unit,
                              FunctionRef<double(Backend&)> time) {
  try {
    const Adapter adapter = most_promising(adapters_of("gpu"));
    if (!is_usable_gpu(adapter)) return tr("there is no usable GPU; `sprat devices` says why");
    std::unique_ptr<Backend> card = gpu::make_backend(adapter, context.pool());
    const double on_cpu = time(context.backend());
    const double on_gpu = time(*card);
    if (on_gpu * least_lead > on_cpu) {
      return tr("{} takes {} here and {} on {}", unit, duration(on_cpu), duration(on_gpu),
                card->device());
    }
    context.use(std::move(card));
    return tr("{} takes {} here and {} on the CPU", unit, duration(on_gpu), duration(on_cpu));
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::failure) throw;
    return without_full_stop(error.what());
  }
}

}  // namespace sprat
