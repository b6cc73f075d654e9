// What a launch of a training step has to do, counted from its own plan.
#pragma once

#include "gpu/mock_device.h"

namespace sprat::test {

struct Workload {
  /// Two for each multiply-add of a sum. Padding, activations and the optimiser do not count.
  double operations = 0;
  /// That its groups read and write in global memory, as if no cache kept any for another group.
  double bytes = 0;
  double terms = 0;  ///< That its busiest thread adds, one after another.

  /// For a launch that follows.
  Workload& operator+=(const Workload& other) {
    operations += other.operations;
    bytes += other.bytes;
    terms += other.terms;
    return *this;
  }
};

/// The batch must be a whole number of slabs, and `group` must be taking one step.
Workload workload_of(const MockDevice::Launch& launch, std::span<const std::uint32_t> plan);

}  // namespace sprat::test
