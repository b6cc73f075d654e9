// A piecewise-linear encoding for many numbers at a time.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "features/encodings/piecewise_linear.h"

namespace sprat::features {

/// It gives the bits of the curve's own formula, but works in vectors, and finds a number's knots
/// by a grid over the scaled values. The curve must outlive it.
class CurveIndex {
 public:
  static constexpr std::size_t most_values = 256;
  /// Fewer numbers do not repay making one.
  static constexpr std::size_t fewest_values = 128;

  explicit CurveIndex(const PiecewiseLinear& curve);

  /// Writes each number's position, or for NaN `missing`, `stride` floats apart. It uses up
  /// `values`.
  void encode(std::span<double> values, float missing, float* out, std::size_t stride) const;

 private:
  static constexpr std::size_t cells = 512;

  static std::int32_t cell_of(double scaled) {
    return static_cast<std::int32_t>((scaled + PiecewiseLinear::limit) *
                                     (cells / (2 * PiecewiseLinear::limit)));
  }

  const PiecewiseLinear& curve_;
  std::array<std::int32_t, cells + 1> left_{};  ///< The last knot that lies before each cell.
};

}  // namespace sprat::features
