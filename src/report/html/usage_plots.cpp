#include "report/html/usage_plots.h"

#include <fmt/core.h>

#include "base/text.h"
#include "system/machine.h"

namespace sprat::report {

void plot_usage(Page& page, const Usage& usage, const std::vector<Marker>& markers) {
  const Axis time = {"time", Axis::Unit::seconds, Axis::Scale::linear, {0, usage.seconds}};
  const auto plot = [&](std::string title, Axis y) {
    y.include.push_back(0);
    return Plot{.title = std::move(title), .x = time, .y = std::move(y), .x_markers = markers};
  };
  Plot cpu = plot("CPU use", {"busy cores"});
  Plot memory = plot("Memory", {.unit = Axis::Unit::bytes});
  Plot gpu =
      plot("GPU use",
           {.label = "time with a kernel running", .unit = Axis::Unit::percent, .include = {100}});
  const std::size_t cores = system::usable_cores();
  cpu.series = {{"", usage.cores.extremes()}};
  cpu.y_markers = {{static_cast<double>(cores), count_of(cores, "core") + " available"}};
  memory.series = {{"this process", usage.memory.extremes()}};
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

  page.heading("Use of the machine");
  page.paragraph(fmt::format(
      "Over {}, this process kept {:.2f} of {} busy on average, and held up to {}. {}",
      duration(usage.seconds), usage.cpu_seconds / usage.seconds, count_of(cores, "core"),
      byte_size(usage.peak_memory),
      gpu.series.empty()
          ? "No GPU's use is shown: it is read from NVIDIA's driver, and none gave any here."
          : "A GPU's figures count every program on the card. Its use is the share of time in "
            "which any kernel ran, and does not say how full the card was."));
  page.plot(cpu);
  if (!gpu.series.empty()) page.plot(gpu);
  page.plot(memory);
}

}  // namespace sprat::report
