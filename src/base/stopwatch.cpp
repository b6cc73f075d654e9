#include "base/stopwatch.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace sprat {

Reading measure(FunctionRef<void(std::size_t)> repeat, const Sampling& effort,
                FunctionRef<double()> clock) {
  const auto time = [&](std::size_t times) {
    const double start = clock();
    repeat(times);
    return clock() - start;
  };
  repeat(1);
  const double give_up = clock() + effort.patience;

  // Short samples are thrown away: they hold a device's latency, and wake its clocks.
  std::size_t times = 1;
  double taken = time(times);
  while (taken < effort.sample_seconds) {
    const double growth = std::clamp(1.2 * effort.sample_seconds / (taken + 1e-9), 1.5, 20.0);
    times = static_cast<std::size_t>(std::ceil(static_cast<double>(times) * growth));
    taken = time(times);
  }
  std::vector<double> samples = {taken};
  while (samples.size() < effort.samples && clock() < give_up) samples.push_back(time(times));

  std::ranges::sort(samples);
  const double median = (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
  return {median / static_cast<double>(times), (samples.back() - samples.front()) / median};
}

}  // namespace sprat
