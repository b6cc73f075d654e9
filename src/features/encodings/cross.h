// Inputs that are made of other inputs.
#pragma once

#include "features/encodings/formula.h"

namespace sprat::features {

/// A grid over the positions of one or two inputs, with a row for each cell that is common. It
/// gives a number fine bins, a pair of categories a vector of its own, and a map its tiles.
struct Cross {
  /// No axis has so many bins.
  static constexpr std::int64_t stride = std::int64_t{1} << 26;
  /// Past all cells.
  static constexpr double other = 0x1p52;

  std::size_t first = 0;  ///< Among `Encoding::inputs`.
  std::size_t second = 0;
  /// The bins in a step of each position: a power of two, or 0 to leave that input out.
  double first_bins = 0;
  double second_bins = 0;
  std::vector<double> cells;  ///< Rising, and then `other`, whose row is for the rest.

  std::size_t rows() const { return cells.size(); }

  static auto cell_of(const auto& get, const auto& first_position, const auto& second_position) {
    return cast<double>(cast<std::int64_t>(first_position * get(&Cross::first_bins)) * stride +
                        cast<std::int64_t>(second_position * get(&Cross::second_bins)));
  }
  /// The row, as formula.h describes. `last` is that of `other`.
  static auto encode(const auto& get, const auto& first_position, const auto& second_position,
                     const auto& last) {
    const auto cell = cell_of(get, first_position, second_position);
    const auto nearest = bucketize(cell, get(&Cross::cells));
    return where(gather(get(&Cross::cells), nearest) == cell, nearest, last);
  }
};

}  // namespace sprat::features
