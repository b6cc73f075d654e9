// Successive halving: many trials get a little training, and the best of them more.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tune/roster.h"

namespace sprat::tuning {

struct Allowance {
  std::optional<double> deadline;  ///< On the context's clock.
  std::optional<std::size_t> trials;
  std::size_t members = 0;  ///< That the refit would like time for.
  double most_weights = 0;  ///< Of one member.
};

inline constexpr std::size_t most_trials = 100000;

/// Runs all rounds, and leaves time for the refit. The roster has its first trial, and no other.
void halve(Roster& roster, const Space& space, const Track& track, const Allowance& allowance,
           Random& random, Dispatcher& dispatcher, Context& context);

}  // namespace sprat::tuning
