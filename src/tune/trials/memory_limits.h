// How a search shares out its memory.
#pragma once

#include <algorithm>
#include <cstddef>

#include "runtime/context.h"

namespace sprat::tuning {

/// In weights, summed over the networks concerned.
struct MemoryLimits {
  /// `together` members may have to share a batch.
  MemoryLimits(Context& context, std::size_t together)
      : MemoryLimits(std::min(context.memory_left(), static_cast<double>(context.memory_budget())),
                     together) {}

  double training;  ///< In all batches at once.
  double member;
  double kept;   ///< Of trials that are still in the running.
  double model;  ///< Unless --members says otherwise.

 private:
  MemoryLimits(double bytes, std::size_t together)
      : training(0.4 * bytes / bytes_in_training),
        member(std::min(training / static_cast<double>(together), 1e6)),
        kept(std::min(0.25 * bytes / sizeof(float), 1e8)),
        model(std::min(0.25 * bytes / bytes_in_model, 8e6)) {}

  /// Coefficients, tables, moments, transposes, averages and snapshots.
  static constexpr double bytes_in_training = 12 * sizeof(float);
  /// Saving makes two copies.
  static constexpr double bytes_in_model = 3 * sizeof(float);
};

}  // namespace sprat::tuning
