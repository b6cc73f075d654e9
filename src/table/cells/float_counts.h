// Counting and adding float32 values exactly, without sorting them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace sprat::table {

/// A sum that does not depend on the order of its terms: those of each exponent are added exactly.
class FloatSum {
 public:
  /// `count` finite floats, whose bits are `bits` but for the low ones, which add up to `more`.
  /// They all have one sign and exponent.
  void add(std::uint32_t bits, std::uint64_t count = 1, std::uint64_t more = 0);
  long double total() const;

 private:
  std::array<std::uint64_t, 512> significands_{};  ///< By sign and exponent.
};

struct FloatCounts {
  std::size_t present = 0;
  std::size_t distinct = 0;
  FloatSum sum;
};

/// With fewer values, sorting is quicker.
inline constexpr std::size_t fewest_to_count = 2048;

/// NaN is left out, and -0 is 0. It takes two bytes for each value, and a third of a megabyte.
FloatCounts count_floats(std::span<const float> values);

}  // namespace sprat::table
