// What the library refuses before any work, whoever set the options.
#pragma once

#include "sprat/assessment.h"
#include "sprat/tune.h"

namespace sprat::options {

/// Fails with a usage error for a value out of range, or one that would have no effect.
void validate(const TrainOptions& options);
void validate(const TuneOptions& options);
void validate(const AssessOptions& options);
void validate(const PredictOptions& options);

/// The same for one number. `what` is a flag, or "each of --sizes".
void check_whole(std::uint64_t value, std::string_view what, std::uint64_t least,
                 std::uint64_t most);

}  // namespace sprat::options
