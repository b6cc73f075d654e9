#pragma once

#include <optional>

#include "infer/held_out.h"

namespace sprat::infer {

struct BestThreshold {
  double threshold = 0;
  double value = 0;  ///< Smoothed.
};

/// Of two labels, by F1 for `f1` and `average_precision`, by accuracy for `accuracy`, and for `auc`
/// by the mean of the two recalls. The highest step of such a curve is largely luck, so each row's
/// logit is blurred first. Nothing unless the rows have both labels.
std::optional<BestThreshold> best_threshold(const HeldOut& held_out,
                                            const features::Target& target);

}  // namespace sprat::infer
