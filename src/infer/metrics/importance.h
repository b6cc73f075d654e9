// Permutation importance.
#pragma once

#include <span>

#include "infer/predict.h"
#include "sprat/assessment.h"

namespace sprat::infer {

/// On all rows of `sample`, which is in memory. `actual` has their targets.
Importance measure_importance(const ModelData& model, const features::Target& target,
                              const MatchedTable& sample, std::span<const double> actual,
                              const AssessOptions& options, Context& context);

}  // namespace sprat::infer
