#include "model/objectives/softmax_moments.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace sprat {
namespace {

/// Sums are kept apart for so many places, which lets the compiler put them in vectors.
constexpr std::size_t places = 64;
/// Of a power of two that a float can hold, and that adds nothing to 1.
constexpr float least_exponent = -100;

/// 2^x from `least_exponent` to 0, with no branch or call.
float power_of_two(float x) {
  const auto whole = static_cast<std::int32_t>(x - 0.5F);
  const float rest = (x - static_cast<float>(whole)) * std::numbers::ln2_v<float>;
  float series = 1.0F / 720;
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = series * rest + term;
  return series * std::bit_cast<float>((whole + 127) << 23);
}

}  // namespace

SoftmaxMoments softmax_moments(std::span<const float> logits, double scale) {
  const auto for_each_run = [&](const auto& visit) {
    for (std::size_t first = 0; first < logits.size(); first += places)
      visit(&logits[first], std::min(places, logits.size() - first));
  };
  std::array<float, places> gaps;
  gaps.fill(logits[0]);
  for_each_run([&](const float* run, std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) gaps[at] = std::max(gaps[at], run[at]);
  });
  const float largest = std::ranges::max(gaps);

  const auto factor = static_cast<float>(scale * std::numbers::log2e);
  const float widest = least_exponent / factor;
  std::array<std::array<float, places>, 3> parts{};
  for_each_run([&](const float* run, std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) gaps[at] = std::max(widest, run[at] - largest);
    for (std::size_t at = 0; at < count; ++at) {
      const float odds = power_of_two(factor * gaps[at]);
      const float gap = run[at] - largest;  // A logit that is not a number shows here.
      parts[0][at] += odds;
      parts[1][at] += odds * gap;
      parts[2][at] += odds * gap * gap;
    }
  });
  std::array<double, 3> sums{};
  for (std::size_t power = 0; power < sums.size(); ++power) {
    for (const float part : parts[power]) sums[power] += part;
  }
  const double mean = sums[1] / sums[0];
  return {std::isfinite(mean) ? scale * largest + std::log(sums[0]) : std::nan(""), largest + mean,
          sums[2] / sums[0] - mean * mean};
}

}  // namespace sprat
