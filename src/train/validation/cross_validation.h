// --cv
#pragma once

#include <optional>

#include "sprat/assessment.h"
#include "train/prepare.h"

namespace sprat::training {

/// Nothing without `options.cv`. Each fold's model is the one that a table of just its training
/// rows would give: its encodings, its stopping and its calibration see no other row.
/// The final model is left its share of the time until `deadline`. Frees `whole.origin`.
std::optional<CrossValidation> cross_validate(Prepared& whole, const TrainOptions& options,
                                              std::optional<double> deadline, Context& context);

}  // namespace sprat::training
