#include "infer/intervals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/text.h"
#include "infer/intervals/error_scale.h"

namespace sprat::infer {
namespace {

constexpr std::size_t most_interval_rows = 12000;
constexpr std::size_t stored_quantiles = 129;

/// What the loss assumes of the size of an error.
double assumed_scale(const ModelData& model, double prediction) {
  const Objective::Traits& traits = model.objective().traits();
  const features::Target& target = model.target;
  if (traits.inverse_link.empty()) return target.spread;
  const double power = traits.variance_power > 0 ? traits.variance_power / 2 : 1;
  return target.spread * std::pow(std::max(prediction - target.centre, 0.0) / target.spread, power);
}

/// `place` runs from 0 at the first value to 1 at the last.
double interpolated(const std::vector<double>& values, double place) {
  place = std::clamp(place, 0.0, 1.0) * static_cast<double>(values.size() - 1);
  const std::size_t left = std::min(static_cast<std::size_t>(place), values.size() - 2);
  return std::lerp(values[left], values[left + 1], place - static_cast<double>(left));
}

/// What a new error is below with this chance. It falls in each gap between those that were seen,
/// or past either end, with the same chance.
double error_quantile(const Intervals& intervals, double chance) {
  const auto rows = static_cast<double>(intervals.rows);
  const double place = std::clamp((chance * (rows + 1) - 1) / (rows - 1), 0.0, 1.0);
  return interpolated(intervals.quantiles, std::acos(1 - 2 * place) / std::numbers::pi);
}

}  // namespace

Intervals fit_intervals(const ModelData& model, const HeldOut& held_out, const Dataset& data,
                        bool symmetric) {
  const std::size_t count = std::min(held_out.rows.size(), most_interval_rows);
  std::vector<ErrorSample> samples;
  for (std::size_t at = 0; at < count; ++at) {
    const std::size_t row = at * held_out.rows.size() / count;
    const double prediction = held_out.predictions[row];
    const double error = (held_out.actual[row] - prediction) / assumed_scale(model, prediction);
    if (std::isfinite(error) && held_out.weights[row] > 0)
      samples.push_back({data.row(held_out.rows[row]), prediction, error});
  }
  if (samples.size() < 2) return {};

  Intervals intervals = {samples.size(), fit_error_scale(samples, model.encoding.inputs)};
  std::vector<double> errors;
  for (const ErrorSample& sample : samples) {
    errors.push_back(sample.error);
    if (symmetric) errors.push_back(-sample.error);
  }
  std::ranges::sort(errors);
  for (std::size_t at = 0; at < stored_quantiles; ++at) {
    const double angle = std::numbers::pi * static_cast<double>(at) / (stored_quantiles - 1);
    intervals.quantiles.push_back(interpolated(errors, (1 - std::cos(angle)) / 2));
  }
  return intervals;
}

ErrorBounds error_bounds(const ModelData& model, double share) {
  if (model.target.task != Task::regression) {
    fail_usage(tr("--interval is for a regression, and this model predicts a label."),
               tr("Its probabilities say how sure it is."));
  }
  const Intervals& intervals = model.intervals;
  if (intervals.rows == 0) {
    fail(tr("the model has no record of its errors, so it cannot give an interval."),
         model.encoding.is_dense() ? tr("Train it again without --plain, which holds no rows out.")
         : !model.mean_input.empty()
             ? tr("Too few rows were held out. Train it again with more.")
             : tr("An earlier release saved it. Train it again with this one."),
         "no_intervals");
  }
  const double needed = std::ceil(2 / (1 - share) - 1 - 1e-9);
  if (static_cast<double>(intervals.rows) < needed) {
    fail(tr("--interval {} needs the errors of {:.0f} held-out rows, and the model has {}.", share,
            needed, grouped(intervals.rows)),
         tr("Ask for a lower share, or train on more rows."), "no_intervals");
  }
  // Both tails get half of the rest, unless that would leave the prediction itself outside.
  double below = 0;
  for (int bit = 1; bit <= 20; ++bit) {
    const double step = std::ldexp(1, -bit);
    if (error_quantile(intervals, below + step) < 0) below += step;
  }
  const double start = std::clamp((1 - share) / 2, below - share, below);
  return {std::min(error_quantile(intervals, start), 0.0),
          std::max(error_quantile(intervals, start + share), 0.0), share};
}

std::pair<double, double> interval_of(const ModelData& model, const ErrorBounds& bounds,
                                      const float* encoded, double prediction) {
  double log_scale = 0;
  for (const Intervals::Term& term : model.intervals.terms)
    log_scale +=
        log_scale_at(term, place_among(term.at, term.input ? encoded[*term.input] : prediction));
  const double scale = assumed_scale(model, prediction) * std::exp(log_scale);
  const auto bounded = [&](double error) {
    const double end = prediction + scale * error;
    return model.target.bounds.empty()
               ? end
               : std::clamp(end, model.target.floor(), model.target.ceiling());
  };
  return {bounded(bounds.low), bounded(bounds.high)};
}

}  // namespace sprat::infer
