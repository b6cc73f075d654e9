// Batches on a Ray cluster: see docs/ray.md.
#pragma once

#include <memory>

#include "tune/remote/driver.h"
#include "tune/trials/runner.h"

namespace sprat::tuning {

/// Fails at once if there is no Python for Ray, or nothing answers at the address. A batch whose
/// node is lost is run again, and while the cluster has no node to offer, batches run on this
/// machine.
std::unique_ptr<Runner> ray_runner(const Cluster& cluster, Context& context);

}  // namespace sprat::tuning
