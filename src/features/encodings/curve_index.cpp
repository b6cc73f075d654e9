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

void CurveIndex::encode(std::span<double> values, float missing, float* out,
                        std::size_t stride) const {
  if (curve_.part != DatePart::whole) {
    for (double& value : values) value = std::isnan(value) ? value : date_part(value, curve_.part);
  }
  with_wide_vectors([&, count = values.size(), value = values.data()] {
    // Copies, which no store can change.
    const PiecewiseLinear scaling = {.centre = curve_.centre, .spread = curve_.spread};
    const double* knots = curve_.knots.data();
    const auto last = static_cast<std::int32_t>(curve_.rows()) - 2;
    std::array<double, most_values> scaled;
    std::array<std::int32_t, most_values> cell;
    std::int64_t gaps = 0;
    for (std::size_t i = 0; i < count; ++i) {
      gaps += std::isnan(value[i]) ? 1 : 0;
      scaled[i] = PiecewiseLinear::scale(parameters_of(scaling),
                                         std::isnan(value[i]) ? scaling.centre : value[i]);
      cell[i] = cell_of(scaled[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double own = scaled[i];
      std::int64_t left = left_[cell[i]];
      // A cell seldom has two knots, so only the first step is taken without a branch.
      left = std::min<std::int64_t>(left + (knots[left + 1] <= own ? 1 : 0), last);
      while (knots[left + 1] <= own && left < last) ++left;
      out[i * stride] = static_cast<float>(
          static_cast<double>(left) + PiecewiseLinear::fraction(own, knots[left], knots[left + 1]));
    }
    for (std::size_t i = 0; gaps > 0 && i < count; ++i) {
      if (std::isnan(value[i])) out[i * stride] = missing;
    }
  });
}

}  // namespace sprat::features
