#pragma once

#include <span>

namespace sprat::training {

struct TrendPoint {
  double distance = 0;  ///< From the end of the range, inwards.
  double effect = 0;
  double weight = 0;
};

/// The slope at the end, outwards, or 0 if the effect may have levelled off there. It is measured
/// over no less than `least_distance`. The distances rise.
double slope_at_end(std::span<const TrendPoint> points, double least_distance);

}  // namespace sprat::training
