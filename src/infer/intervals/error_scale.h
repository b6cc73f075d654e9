// How the size of a regression's errors depends on the row.
#pragma once

#include <span>
#include <vector>

#include "features/encoding.h"
#include "model/dataset.h"
#include "model/intervals.h"

namespace sprat::infer {

inline features::Interpolation<> place_among(const std::vector<double>& at, double value) {
  const std::size_t left = features::bucketize(value, at);
  return {left, std::clamp((value - at[left]) / (at[left + 1] - at[left]), 0.0, 1.0)};
}

inline double log_scale_at(const Intervals::Term& term, const features::Interpolation<>& place) {
  return (1 - place.fraction) * term.log_scale[place.row] +
         place.fraction * term.log_scale[place.row + 1];
}

struct ErrorSample {
  const float* encoded;
  double prediction;
  double error;
};

/// Adds a term at a time, while one of the `inputs` or the prediction explains more of the errors'
/// sizes than chance would. Each error is then divided by a scale that was fitted without it.
std::vector<Intervals::Term> fit_error_scale(std::span<ErrorSample> samples,
                                             std::span<const features::Input> inputs);

}  // namespace sprat::infer
