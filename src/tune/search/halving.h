// Successive halving: many trials get a little training, and the best of them more.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tune/search/study.h"

namespace sprat::tuning {

struct Allowance {
  std::optional<double> deadline;  ///< On the context's clock.
  std::optional<std::size_t> trials;
  std::size_t members = 0;  ///< That the refit would like time for.
  double most_weights = 0;  ///< Of one member.
};

/// Runs all rounds, and leaves time for the refit. The study has its first trial, and no other.
void halve(Study& study, const Space& space, const ValidationPlan& validation,
           const Allowance& allowance, Random& random, Dispatcher& dispatcher, Context& context);

}  // namespace sprat::tuning
