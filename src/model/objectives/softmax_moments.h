// The sums behind a softmax over many classes, for validation and calibration. A double-precision
// exp() for each class would there take longer than the network does.
#pragma once

#include <span>

namespace sprat {

struct SoftmaxMoments {
  double log_total;  ///< Of the exponentials of the scaled logits.
  double mean;       ///< Of the unscaled logits, each weighted by its probability.
  double variance;
};

/// `scale` is positive. The results have single precision.
SoftmaxMoments softmax_moments(std::span<const float> logits, double scale);

}  // namespace sprat
