// --cv
#pragma once

#include <optional>

#include "sprat/assessment.h"
#include "train/prepare.h"

namespace sprat::training {

/// Each fold's model is the one that a table of just its training
/// rows would give: its encodings, its stopping and its calibration see no other row.
/// The final model is left its share of the time until `deadline`. Frees `whole.origin`.
/// With `predictions`, it also gives each row of the table that of the fold that scored it.
CrossValidation cross_validate(Prepared& whole, std::size_t folds, const Hyperparameters& options,
                               std::optional<double> deadline, Predictions* predictions,
                               Context& context);

}  // namespace sprat::training
