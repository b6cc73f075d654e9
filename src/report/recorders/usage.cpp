#include "report/recorders/usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <utility>

#include "base/language.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat::report {

UsageSampler::UsageSampler()
    : cpu_at_start_(system::own_cpu_seconds()), thread_([this] { watch(); }) {}

double UsageSampler::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::vector<UsageSampler::Reading> UsageSampler::take_readings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(readings_, {});
}

const Usage& UsageSampler::finish() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
  return usage_;
}

void UsageSampler::watch() try {
  system::Nvml nvml;  // Here, because a driver can take a second to start.
  for (const system::NvmlDevice& device : nvml.devices()) usage_.gpus.push_back({device.name});
  for (bool last = false; !last;) {
    {
      const std::chrono::duration<double> pause(std::clamp(seconds() / 10, 0.002, 0.1));
      std::unique_lock lock(mutex_);
      last = wake_.wait_for(lock, pause, [&] { return stopping_; });
    }
    sample(nvml, last);
  }
} catch (const std::bad_alloc&) {  // The plots end early, and the work may yet finish.
}

void UsageSampler::sample(system::Nvml& nvml, bool last) {
  const double now = seconds();
  const double cpu_seconds = system::own_cpu_seconds() - cpu_at_start_;
  const double elapsed = now - usage_.seconds;
  std::vector<Reading> readings;
  const auto record = [&](Trace& trace, std::string name, double value) {
    trace.add({now, value});
    readings.push_back({std::move(name), now, value});
  };

  // Other threads' time is brought up to date only every few milliseconds.
  if (const double window = now - counted_.x; window > 0.04 || (last && usage_.cores.empty())) {
    record(usage_.cores, "cpu_cores", (cpu_seconds - counted_.y) / window);
    counted_ = {now, cpu_seconds};
  }
  if (const auto bytes = system::process_heap(system::this_process())) {
    record(usage_.memory, "memory_bytes", *bytes);
    usage_.peak_memory = std::max(usage_.peak_memory, *bytes);
  }
  for (std::size_t index = 0; index < usage_.gpus.size(); ++index) {
    Usage::Gpu& gpu = usage_.gpus[index];
    const system::NvmlReading reading = nvml.read(index);
    if (reading.memory)
      record(gpu.memory, fmt::format("gpu{}_memory_bytes", index), *reading.memory);
    if (reading.use.empty()) continue;
    // The page gets each of the driver's samples, because their mean would hide a comb.
    const auto count = static_cast<double>(reading.use.size());
    double later = count;
    for (const double share : reading.use)
      gpu.percent.add({now - elapsed * --later / count, 100 * share});
    readings.push_back(
        {fmt::format("gpu{}_percent", index), now,
         100 * std::accumulate(reading.use.begin(), reading.use.end(), 0.0) / count});
  }
  usage_.seconds = now;
  usage_.cpu_seconds = cpu_seconds;

  if (now < next_reading_) return;
  next_reading_ = now * (1 + 1.0 / 600);
  const std::lock_guard lock(mutex_);
  readings_.insert(readings_.end(), readings.begin(), readings.end());
}

void plot_usage(Page& page, const Usage& usage, const std::vector<Marker>& markers) {
  const Axis time = {tr("time"), Axis::Unit::seconds, Axis::Scale::linear, {0, usage.seconds}};
  const auto plot = [&](std::string title, Axis y) {
    y.include.push_back(0);
    return Plot{.title = std::move(title), .x = time, .y = std::move(y), .x_markers = markers};
  };
  Plot cpu = plot(tr("CPU use"), {tr("busy cores")});
  Plot memory = plot(tr("Memory"), {.unit = Axis::Unit::bytes});
  Plot gpu = plot(
      tr("GPU use"),
      {.label = tr("time with a kernel running"), .unit = Axis::Unit::percent, .include = {100}});
  const std::size_t cores = system::usable_cores();
  cpu.series = {{"", usage.cores.extremes()}};
  cpu.y_markers = {{static_cast<double>(cores), tr("{} available", count_of(cores, "core"))}};
  memory.series = {{tr("this process"), usage.memory.extremes()}};
  for (std::size_t index = 0; index < usage.gpus.size(); ++index) {
    const Usage::Gpu& card = usage.gpus[index];
    const auto show = [&](Plot& on, const Trace& trace) {
      if (trace.empty()) return;
      on.series.push_back({.name = fmt::format("GPU {}: {}", index, card.name),
                           .points = trace.extremes(),
                           .colour = index + 1});
    };
    show(gpu, card.percent);
    show(memory, card.memory);
  }

  page.heading(tr("Use of the machine"));
  page.paragraph(tr(
      "Over {}, this process kept {:.2f} of {} busy on average, and held up to {}. {}",
      duration(usage.seconds), usage.cpu_seconds / usage.seconds, count_of(cores, "core"),
      byte_size(usage.peak_memory),
      gpu.series.empty()
          ? tr("No GPU's use is shown: it is read from NVIDIA's driver, and none gave any here.")
          : tr("A GPU's figures count every program on the card. Its use is the share of time in "
               "which any kernel ran, and does not say how full the card was.")));
  page.plot(cpu);
  if (!gpu.series.empty()) page.plot(gpu);
  page.plot(memory);
}

}  // namespace sprat::report
