// Robust scaling of a number, and the knots of its piecewise-linear embedding.
#pragma once

#include <cstddef>
#include <vector>

namespace sprat::features {

struct Curve {
  /// Scaled values approach this limit and never pass it.
  static constexpr double limit = 3;

  double centre = 0;
  double spread = 1;
  /// Rising scaled values, from `-limit` to `limit`. Those between the ends occur in the data.
  std::vector<double> knots;

  /// Centred, divided by the spread, and clipped smoothly so that no outlier can dominate.
  double scale(double value) const;

  /// 2.25 for a value that, scaled, lies a quarter of the way from knot 2 to knot 3.
  double position(double value) const;
};

/// Centres on the median, spreads by the interquartile range, and places about `bins` knots at
/// quantiles, and a few more in the tails. `values` is not empty and holds no NaN.
Curve fit_curve(std::vector<double> values, std::size_t bins);

}  // namespace sprat::features
