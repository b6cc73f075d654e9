// The parts of a dense chain's layers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.h"

namespace sprat {

struct LayerShape {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  std::size_t weight_rows = 0;  ///< The weight's rows, and the bias, have a number for each output.

  std::size_t weights() const { return weight_rows * outputs; }
};

struct LayerParameters {
  std::vector<float> weight;  ///< Row-major.
  std::vector<float> bias;

  bool operator==(const LayerParameters&) const = default;
};

/// A table of learned vectors, in which an input is a position and not a number to multiply.
struct Embedding {
  std::size_t rows = 0;
  /// Position 2.25 then reads three quarters of row 2 and a quarter of row 3. Needs two rows.
  bool interpolated = false;
  /// If not 0, so many inputs share the table, and position 2.25 reads a quarter of row 2. A row
  /// of data that needs fewer fills the last with 0. It is not interpolated.
  std::size_t slots = 0;

  std::size_t inputs() const { return std::max<std::size_t>(slots, 1); }
  /// The most rows that a row of data reads.
  std::size_t terms() const { return interpolated ? 2 : inputs(); }

  /// With interpolation there is a next row.
  std::size_t row_at(float position) const {
    return std::min<std::size_t>(static_cast<std::uint32_t>(position),
                                 rows - (interpolated ? 2 : 1));
  }

  /// Calls `visit(row, share)` for each row that one of its inputs reads.
  void read(float position, const auto& visit) const {
    const std::size_t row = row_at(position);
    const float rest = position - static_cast<float>(static_cast<std::uint32_t>(row));
    visit(row, slots > 0 ? rest : interpolated ? 1 - rest : 1);
    if (interpolated) visit(row + 1, rest);
  }

  bool operator==(const Embedding&) const = default;
};

/// The units that one layer drops in one step. A unit's index is `row in batch × width + unit`.
struct DropoutMask {
  DropoutMask(std::uint64_t seed, double rate)
      : key(static_cast<std::uint32_t>(seed)),
        threshold(static_cast<std::uint32_t>(rate * 0x1p24)),
        gain(1 / (1 - rate)) {}

  bool drops(std::size_t index) const {
    return hash32(static_cast<std::uint32_t>(index) + key) >> 8 < threshold;
  }
  double factor(std::size_t index) const { return drops(index) ? 0 : gain; }

  std::uint32_t key;
  std::uint32_t threshold;
  double gain;  ///< For the units that stay.
};

}  // namespace sprat
