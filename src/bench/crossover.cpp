#include <algorithm>

#include "bench/bench.h"

namespace sprat::bench {

std::vector<Crossover> find_crossovers(std::span<const Timing> timings) {
  std::vector<Crossover> crossovers;
  for (const Timing& timing : timings) {
    if (timing.device == "cpu" || !timing.library.empty()) continue;
    const auto cpu = std::ranges::find_if(timings, [&](const Timing& other) {
      return other.device == "cpu" && other.library.empty() && other.size == timing.size;
    });
    if (cpu == timings.end()) continue;

    const auto known = std::ranges::find(crossovers, timing.device, &Crossover::device);
    Crossover& crossover = known != crossovers.end()
                               ? *known
                               : crossovers.emplace_back(Crossover{
                                     .device = timing.device, .smallest_compared = timing.size});
    crossover.largest_compared = timing.size;
    // A lead that is lost again at a larger size does not count.
    const auto update = [&](std::optional<std::size_t>& from, double Timing::*seconds) {
      from = timing.*seconds < (*cpu).*seconds ? std::optional(from.value_or(timing.size))
                                               : std::nullopt;
    };
    update(crossover.size, &Timing::seconds);
    update(crossover.size_with_transfer, &Timing::seconds_with_transfer);
  }
  return crossovers;
}

}  // namespace sprat::bench
