#pragma once

#include <span>

#include "features/target.h"
#include "model/network.h"

namespace sprat::infer {

/// Adds `share` of what one member's outputs for a row mean: its value, or each label's
/// probability, which is never 0.
void add_meaning(const features::Target& target, Loss loss, double sharpness,
                 std::span<const float> outputs, double share, double* sums);

}  // namespace sprat::infer
