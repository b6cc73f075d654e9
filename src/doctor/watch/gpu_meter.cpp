#include "doctor/watch/gpu_meter.h"

#include <algorithm>
#include <numeric>

namespace sprat::doctor {
namespace {

double average_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  return std::accumulate(values.begin(), values.end(), 0.0) / count;
}

}  // namespace

bool GpuMeter::identify(const std::vector<system::ProcessStatus>& members, std::string_view uuid) {
  for (std::size_t device = 0; device < nvml_.devices().size(); ++device) {
    const std::vector<system::ProcessId> users =
        uuid.empty() ? nvml_.processes(device) : std::vector<system::ProcessId>();
    const auto uses = [&](const system::ProcessStatus& member) {
      return std::ranges::count(users, member.id) > 0;
    };
    if ((!uuid.empty() && nvml_.devices()[device].uuid.ends_with(uuid)) ||
        std::ranges::any_of(members, uses)) {
      device_ = device;
      return true;
    }
  }
  return false;
}

void GpuMeter::measure(const std::vector<system::ProcessStatus>& members, std::string_view uuid,
                       Sample& sample) {
  if (nvml_.devices().empty()) return;
  if (!uuid.empty() || (!identified_ && sample.time >= search_due_)) {
    identified_ |= identify(members, uuid);
    search_due_ = sample.time + 1;
  }
  system::NvmlReading reading = nvml_.read(device_);
  // In a container nothing says which is ours, so the busiest stands for it.
  for (std::size_t device = 0; !identified_ && device < nvml_.devices().size(); ++device) {
    if (device == device_) continue;
    if (system::NvmlReading other = nvml_.read(device);
        average_of(other.use) > average_of(reading.use)) {
      reading = std::move(other);
      device_ = device;
    }
  }

  if (const auto count = static_cast<double>(reading.use.size()); count > 0) {
    measured_ = true;
    last_.gpu = average_of(reading.use);
    last_.gpu_idle = last_.gpu_busy = 0;
    for (const double use : reading.use) {
      if (use < 0.1) last_.gpu_idle += 1 / count;
      if (use > 0.7) last_.gpu_busy += 1 / count;
    }
  }
  last_.gpu_memory = reading.memory.value_or(last_.gpu_memory);
  for (const auto column :
       {&Sample::gpu, &Sample::gpu_idle, &Sample::gpu_busy, &Sample::gpu_memory}) {
    sample.*column = last_.*column;
  }
}

void GpuMeter::finish(Recording& recording) const {
  Machine& machine = recording.machine;
  for (const system::NvmlDevice& device : nvml_.devices()) {
    machine.gpus.push_back(
        {device.name, static_cast<double>(std::max(device.capability, 0)), device.memory});
  }
  if (!machine.gpus.empty()) std::swap(machine.gpus[0], machine.gpus[device_]);
  machine.cuda_version = std::max(nvml_.cuda_version(), 0);
  machine.gpu_measured = measured_;
  machine.gpu_fault = nvml_.fault();
  recording.tree.uses_cuda |= identified_;
}

}  // namespace sprat::doctor
