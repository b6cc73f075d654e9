#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/html/axis.h"

namespace sprat::report {
namespace {

std::string verdict(const bench::Crossover& crossover, const Device& device) {
  const auto lead = [&](const std::optional<std::size_t>& size) {
    if (!size) return tr("has not overtaken the CPU by size {}", crossover.largest_compared);
    if (*size > crossover.smallest_compared) return tr("overtakes the CPU at size {}", *size);
    return tr("is ahead of the CPU from size {}, the smallest tried", *size);
  };
  const std::string name = device.id + (device.gpu ? "" : tr(", which is not a GPU,"));
  if (crossover.size == crossover.size_with_transfer)
    return tr("{} {}, with transfer or without.", name, lead(crossover.size));
  return tr("{} {}. With transfer, it {}.", name, lead(crossover.size),
            lead(crossover.size_with_transfer));
}

}  // namespace

std::string describe_device(const Device& device, const bench::BenchResult& result) {
  const std::string name = printable(device.name);
  const std::string capability = printable(device.capability);
  if (device.id == "cpu")
    return tr("{} ({}, up to {})", name, capability, count_of(result.threads, "thread"));
  return tr("{} ({}){}", name, capability,
            device.gpu ? "" : tr(", a CPU that poses as an OpenCL device"));
}

std::string device_and_library(const bench::Timing& timing) {
  return timing.library.empty() ? timing.device : timing.device + " " + timing.library;
}

std::vector<std::string> timing_titles() {
  return {tr("size"), tr("device"), tr("time"), tr("spread"), "GFLOPS", tr("with transfer")};
}

std::vector<std::string> timing_cells(const bench::Timing& timing) {
  const int decimals = timing.gflops < 10 ? 2 : timing.gflops < 100 ? 1 : 0;
  return {std::to_string(timing.size),
          device_and_library(timing),
          in_units(timing.seconds, Axis::Unit::seconds),
          fmt::format("{:.0f}%", 100 * timing.spread),
          fmt::format("{:.{}f}", timing.gflops, decimals),
          in_units(timing.seconds_with_transfer, Axis::Unit::seconds)};
}

std::string timing_line(const std::vector<std::string>& cells) {
  return fmt::format("{:>5}  {:<16}  {:>8}  {:>6}  {:>7}  {:>13}\n", cells.at(0), cells.at(1),
                     cells.at(2), cells.at(3), cells.at(4), cells.at(5));
}

std::vector<std::string> verdicts(const bench::BenchResult& result) {
  std::vector<std::string> sentences;
  sentences.reserve(result.crossovers.size());
  for (const bench::Crossover& crossover : result.crossovers) {
    sentences.push_back(
        verdict(crossover, *std::ranges::find(result.devices, crossover.device, &Device::id)));
  }
  return sentences;
}

}  // namespace sprat::report
