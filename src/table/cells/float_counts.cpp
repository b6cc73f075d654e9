#include "table/cells/float_counts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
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

/// A set of low halves that is emptied in constant time: an entry holds the number of the *round*
/// in which its value was last added.
class LowHalves {
 public:
  void clear() {
    if (++round_ != 0) return;
    std::ranges::fill(rounds_, 0);
    round_ = 1;
  }

  /// Returns how many are new.
  std::size_t add(std::span<const std::uint16_t> lows) {
    std::uint8_t* const rounds = rounds_.data();
    const std::uint8_t round = round_;
    std::size_t added = 0;
    for (const std::uint16_t low : lows) added += std::exchange(rounds[low], round) != round;
    return added;
  }

 private:
  std::vector<std::uint8_t> rounds_ = std::vector<std::uint8_t>(halves);
  std::uint8_t round_ = 1;
};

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
FloatCounts count_floats(std::span<const float> values) {
  std::vector<std::uint32_t> places(halves);
  for (const float value : values) ++places[bits_of(value) >> half_bits];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  auto lows = Buffer<std::uint16_t>::uninitialized(values.size());
  for (const float value : values) {
    const std::uint32_t bits = bits_of(value);
    lows[places[bits >> half_bits]++] = static_cast<std::uint16_t>(bits);
  }

  FloatCounts counts;
  LowHalves seen;
  for (std::uint32_t high = 0, start = 0; high < halves; start = places[high++]) {
    if (places[high] == start || std::isnan(std::bit_cast<float>(high << half_bits))) continue;
    const std::span<const std::uint16_t> bucket(&lows[start], places[high] - start);
    seen.clear();
    counts.present += bucket.size();
    counts.distinct += seen.add(bucket);
    counts.sum.add(high << half_bits, bucket.size(),
                   std::accumulate(bucket.begin(), bucket.end(), std::uint64_t{0}));
  }
  return counts;
}

}  // namespace sprat::table
