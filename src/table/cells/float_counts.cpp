#include "table/cells/float_counts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/buffer.h"

namespace sprat::table {
namespace {

constexpr int fraction_bits = 23;
constexpr std::uint32_t implied_bit = 1U << fraction_bits;
constexpr std::uint32_t exponents = 256;

constexpr int half_bits = 16;
constexpr std::uint32_t halves = 1U << half_bits;

/// Adding 0 makes -0 into 0.
std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value + 0.0F); }

/// Counts values that share their high half, by their low ones. `seen` is all zero before and
/// after.
void count_bucket(std::uint32_t high, std::span<const std::uint16_t> lows, std::size_t frequent,
                  std::uint8_t* seen, FloatCounts& counts) {
  std::size_t distinct = 0;
  std::size_t frequent_values = 0;
  std::size_t further = 0;  // Items whose value was frequent already.
  std::uint64_t sum = 0;
  for (const std::uint16_t low : lows) {
    const std::size_t times = seen[low];
    const std::size_t is_further = times == frequent ? 1 : 0;
    distinct += times == 0 ? 1 : 0;
    frequent_values += times == frequent - 1 ? 1 : 0;
    further += is_further;
    seen[low] = static_cast<std::uint8_t>(times + 1 - is_further);
    sum += low;
  }
  if (lows.size() > halves / 32) {
    std::fill_n(seen, halves, 0);
  } else {
    for (const std::uint16_t low : lows) seen[low] = 0;
  }
  counts.present += lows.size();
  counts.distinct += distinct;
  counts.frequent += frequent_values * frequent + further;
  counts.sum.add(high << half_bits, lows.size(), sum);
}

}  // namespace

void FloatSum::add(std::uint32_t bits, std::uint64_t count, std::uint64_t more) {
  const std::uint32_t place = bits >> fraction_bits;
  const std::uint32_t significand = bits % implied_bit + (place % exponents > 0 ? implied_bit : 0);
  significands_[place] += count * significand + more;
}

long double FloatSum::total() const {
  constexpr int bias = 127 + fraction_bits;
  long double sum = 0;
  for (std::uint32_t exponent = 0; exponent < exponents; ++exponent) {
    const auto net =
        static_cast<std::int64_t>(significands_[exponent] - significands_[exponents + exponent]);
    if (net != 0)
      sum += std::ldexp(static_cast<long double>(net), std::max<int>(exponent, 1) - bias);
  }
  return sum;
}

/// One pass of a radix sort puts the values into buckets by the high half of their bits. Within a
/// bucket, a table of all low halves is small enough to stay in the cache.
FloatCounts count_floats(std::span<const float> values, std::size_t frequent) {
  std::vector<std::uint32_t> places(halves);
  for (const float value : values) ++places[bits_of(value) >> half_bits];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  auto lows = Buffer<std::uint16_t>::uninitialized(values.size());
  for (const float value : values) {
    const std::uint32_t bits = bits_of(value);
    lows[places[bits >> half_bits]++] = static_cast<std::uint16_t>(bits);
  }

  FloatCounts counts;
  std::vector<std::uint8_t> seen(halves);
  for (std::uint32_t high = 0, start = 0; high < halves; start = places[high++]) {
    if (places[high] == start || std::isnan(std::bit_cast<float>(high << half_bits))) continue;
    count_bucket(high, {&lows[start], places[high] - start}, frequent, seen.data(), counts);
  }
  return counts;
}

}  // namespace sprat::table
