// Conformal prediction intervals. docs/explaining.md gives the method, and says when they hold.
#pragma once

#include <utility>

#include "infer/held_out.h"
#include "model/model_data.h"

namespace sprat::infer {

/// `held_out` is of `data`. With `symmetric`, an error is as likely on either side, whatever the
/// rows show.
Intervals fit_intervals(const ModelData& model, const HeldOut& held_out, const Dataset& data,
                        bool symmetric);

/// Of an error, in units of its row's scale.
struct ErrorBounds {
  double low = 0;
  double high = 0;
  double share = 0;  ///< Of the errors that lie between them.
};

/// Fails, and says what to do, if the model cannot tell what holds that `share` of its errors.
ErrorBounds error_bounds(const ModelData& model, double share);

/// It holds the prediction.
std::pair<double, double> interval_of(const ModelData& model, const ErrorBounds& bounds,
                                      const float* encoded, double prediction);

}  // namespace sprat::infer
