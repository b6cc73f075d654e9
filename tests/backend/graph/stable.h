// Problems on which two correct back ends must agree.
#pragma once

#include <functional>

#include "backend/graph/problem.h"

namespace sprat::test {

/// Draws until no number in the reference's run is large, or within `margin` of a kink. Rounding
/// could put such a number on either side, and the gradients would then differ by far more.
GraphProblem first_stable(std::uint64_t seed,
                          const std::function<GraphProblem(std::uint64_t seed)>& draw,
                          double margin = 4e-6);

}  // namespace sprat::test
