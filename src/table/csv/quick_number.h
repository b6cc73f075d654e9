// Numbers as programs write them, to the precision of float32.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "table/csv/swar.h"
#include "table/values.h"

namespace sprat::table {
namespace detail {

inline constexpr std::array<double, 23> exact_powers = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/// Appends up to eight digits at `at` to `number`, and returns how many. It has no branches,
/// since the length of a number is hard to predict.
inline std::size_t append_digits(const char* at, std::uint64_t& number) {
  static constexpr std::array<std::uint64_t, 9> scales = {
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  bytes ^= '0' * each_byte;
  // The top bit of each byte above 9. A carry disturbs only bytes after the first of those.
  const std::uint64_t others = ((bytes + 0x76 * each_byte) | bytes) & (0x80 * each_byte);
  const std::size_t count = static_cast<unsigned>(std::countr_zero(others)) / 8;
  const std::size_t half_shift = 32 - 4 * count;  // A shift by 64 would be undefined.
  number = number * scales[count] + join_digits(bytes << half_shift << half_shift);
  return count;
}

}  // namespace detail

// In units of a double's last place.
inline constexpr std::int64_t float_step = std::int64_t{1} << 29;
inline constexpr std::int64_t tie_margin = 8;

/// Whether an error of a few of those could change which float `value` rounds to.
inline bool is_near_float_tie(double value) {
  const std::int64_t bits = std::bit_cast<std::int64_t>(value) + tie_margin - float_step / 2;
  return (bits & (float_step - 1)) < 2 * tie_margin;
}

/// `scan_quick_number` reads this far ahead, whatever it finds.
inline constexpr std::ptrdiff_t quick_number_reach = 48;

/// Reads `-12`, `3.25` or `1e-9` at `at`, and returns its end. Returns null for anything else,
/// and for the few numbers that need `classify`. Up to 15 digits the value is the nearest double.
/// Beyond that it may be a unit or two off, but it rounds to the same float.
[[gnu::always_inline]] inline const char* scan_quick_number(const char* at, char decimal,
                                                            Cell& cell) {
  const bool negative = *at == '-';
  at += negative;
  const bool leading_zero = *at == '0';
  std::uint64_t digits = 0;
  std::size_t whole = 0;
  if (at[1] == decimal && static_cast<unsigned char>(*at - '0') <= 9) {
    digits = static_cast<unsigned char>(*at - '0');
    whole = 1;
  } else {
    whole = detail::append_digits(at, digits);
    if (whole == 0 || whole == 8) return nullptr;
  }
  at += whole;

  const bool marked = *at == decimal;
  std::size_t places = 0;
  if (marked) {
    ++at;
    places = detail::append_digits(at, digits);
    if (places == 8) places += detail::append_digits(at + 8, digits);
    if (places == 16) places += detail::append_digits(at + 16, digits);
    at += places;
  }
  const std::size_t length = whole + places - leading_zero;
  if (length > 19) return nullptr;  // `digits` has overflowed.

  auto power = -static_cast<std::ptrdiff_t>(places);
  const bool exponent = (*at | 0x20) == 'e';
  if (exponent) {
    if (!marked && whole > 1) return nullptr;  // It may be a code.
    const bool down = at[1] == '-';
    at += 1 + (down | (at[1] == '+'));
    std::uint64_t size = 0;
    const std::size_t count = detail::append_digits(at, size);
    if (count == 0 || count == 8 || (!marked && count > 2)) return nullptr;
    at += count;
    power += static_cast<std::ptrdiff_t>(size) * (down ? -1 : 1);
    if (power < -22 || power > 22) return nullptr;
  }

  // Up to 2^53 both operands are exact, so the one operation rounds correctly.
  const double magnitude = power <= 0 ? static_cast<double>(digits) / detail::exact_powers[-power]
                                      : static_cast<double>(digits) * detail::exact_powers[power];
  if (length > exact_digits && is_near_float_tie(magnitude)) return nullptr;
  cell.value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) |
                                     std::uint64_t{negative} << 63);
  cell.form = form_of({whole, places, negative, leading_zero, marked, exponent}, decimal);
  return at;
}

}  // namespace sprat::table
