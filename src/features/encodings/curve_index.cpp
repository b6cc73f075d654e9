#include "features/encodings/curve_index.h"

#include <algorithm>
#include <cmath>

#include "base/wide_vectors.h"

namespace sprat::features {

CurveIndex::CurveIndex(const PiecewiseLinear& curve) : curve_(curve) {
  const auto last = static_cast<std::int32_t>(curve.rows()) - 2;
  for (std::int32_t left = 0, first = 0; left <= last; ++left) {
    const std::int32_t end =
        left == last ? static_cast<std::int32_t>(left_.size()) : cell_of(curve.knots[left + 1]) + 1;
    std::fill(left_.begin() + first, left_.begin() + end, left);
    first = end;
  }
}

void CurveIndex::encode(std::span<double> values, double missing) const {
  if (curve_.part != DatePart::whole) {
    for (double& value : values) value = std::isnan(value) ? value : date_part(value, curve_.part);
  }
  with_wide_vectors([&, count = values.size(), value = values.data()] {
    // Copies, which no store can change.
    const PiecewiseLinear scaling = {.centre = curve_.centre, .spread = curve_.spread};
    const double* knots = curve_.knots.data();
    const auto last = static_cast<std::int32_t>(curve_.rows()) - 2;
    std::array<double, most_values> scaled;
    std::array<double, most_values> low;
    std::array<double, most_values> high;
    std::array<std::int32_t, most_values> left;
    for (std::size_t i = 0; i < count; ++i) {
      scaled[i] = PiecewiseLinear::scale(parameters_of(scaling),
                                         std::isnan(value[i]) ? scaling.centre : value[i]);
      left[i] = cell_of(scaled[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      std::int32_t knot = left_[left[i]];
      // A cell seldom has two knots, so only the first step is taken without a branch.
      knot = std::min(knot + (knots[knot + 1] <= scaled[i] ? 1 : 0), last);
      while (knots[knot + 1] <= scaled[i] && knot < last) ++knot;
      left[i] = knot;
      low[i] = knots[knot];
      high[i] = knots[knot + 1];
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double position = left[i] + PiecewiseLinear::fraction(scaled[i], low[i], high[i]);
      value[i] = std::isnan(value[i]) ? missing : position;
    }
  });
}

}  // namespace sprat::features
