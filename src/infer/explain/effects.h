#pragma once

#include <vector>

#include "infer/predict.h"
#include "sprat/assessment.h"

namespace sprat::infer {

/// From the contributions to all rows of `sample`, which is in memory. The strongest comes first.
std::vector<Effect> measure_effects(const CompiledModel& compiled, const MatchedTable& sample,
                                    Context& context);

}  // namespace sprat::infer
