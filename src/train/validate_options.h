#pragma once

#include "sprat/options.h"

namespace sprat::training {

/// Fails with a usage error for a value out of range, or one that would have no effect.
void validate_options(const TrainOptions& options);

}  // namespace sprat::training
