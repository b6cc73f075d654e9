#include "infer/link.h"

#include <algorithm>
#include <cmath>

namespace sprat::infer {

void add_meaning(const features::Target& target, Loss loss, double sharpness,
                 std::span<const float> outputs, double share, double* sums) {
  if (loss == Loss::squared) {
    *sums += share * (target.centre + target.spread * outputs[0]);
  } else if (loss == Loss::binary) {
    const double odds = std::exp(std::clamp(sharpness * outputs[0], -700.0, 700.0));
    sums[target.positive] += share * odds / (1 + odds);
    sums[1 - target.positive] += share / (1 + odds);
  } else {
    const double largest = std::ranges::max(outputs);
    const auto odds = [&](float output) {
      return std::exp(std::max(sharpness * (output - largest), -700.0));
    };
    double total = 0;
    for (const float output : outputs) total += odds(output);
    for (const float output : outputs) *sums++ += share * odds(output) / total;
  }
}

}  // namespace sprat::infer
