// Eight characters in one integer, the first in its lowest byte.
#pragma once

#include <bit>
#include <cstdint>

namespace sprat::table {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// The number whose eight digits are the values of `bytes`.
constexpr std::uint64_t join_digits(std::uint64_t bytes) {
  // Neighbours are joined into numbers of two digits, then four, then eight.
  bytes = (bytes * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
  bytes = (bytes * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
  return bytes * (1 + (std::uint64_t{10'000} << 32)) >> 32;
}

}  // namespace sprat::table
