// Integer helpers for sizes.
#pragma once

#include <algorithm>
#include <cstddef>

namespace sprat {

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) {
  return value / unit + (value % unit != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}

/// The half-open range [begin, end).
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  constexpr std::size_t size() const { return end - begin; }
  constexpr bool empty() const { return begin == end; }
  constexpr bool operator==(const Range&) const = default;
};

/// Part `part` of `count` items that are cut into `parts` nearly equal runs.
constexpr Range share(std::size_t count, std::size_t part, std::size_t parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

/// The same, cut only at multiples of `unit`.
constexpr Range share(std::size_t count, std::size_t part, std::size_t parts, std::size_t unit) {
  const Range units = share(divide_up(count, unit), part, parts);
  return {std::min(units.begin * unit, count), std::min(units.end * unit, count)};
}

}  // namespace sprat
