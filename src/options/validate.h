// What the library refuses before any work, whoever set the options.
#pragma once

#include "sprat/tune.h"

namespace sprat::options {

/// Fails with a usage error for a value out of range, or one that would have no effect.
void validate(const TrainOptions& options);
void validate(const TuneOptions& options);

}  // namespace sprat::options
