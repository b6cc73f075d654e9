// Predictions for rows that the predicting networks did not train on, and what they are good for.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.h"
#include "features/target.h"
#include "sprat/model.h"

namespace sprat::infer {

struct HeldOut {
  std::vector<RowIndex> rows;       ///< Of a dataset.
  std::vector<double> predictions;  ///< As `Results::values`.
  std::vector<double> actual;       ///< Values, or indices of labels.
  std::vector<double> weights;      ///< Without those of the classes.

  /// With predictions of 0.
  static HeldOut of(std::vector<RowIndex> rows, const Dataset& data,
                    const features::Target& target);
  void append(const HeldOut& other);
};

/// Members of one bag, each with its outputs on the rows that it held out.
struct HeldOutOutputs {
  std::vector<Rows> rows;
  std::vector<std::span<const float>> outputs;
  double logit_scale = 1;
  double weight = 1;  ///< Of each member.
};

/// A row's prediction is the weighted mean over the members that held it out. The rows rise.
HeldOut pool_members(std::span<const HeldOutOutputs> bags, const Dataset& data,
                     const features::Target& target);

/// At the target's threshold.
Scores scores_of(const HeldOut& held_out, const features::Target& target);
/// The one that is its metric. NaN if the rows leave it undefined.
double metric_of(const HeldOut& held_out, const features::Target& target);

/// The same at the best threshold, if the metric depends on one and the target has none.
double attainable_metric(const HeldOut& held_out, const features::Target& target);
/// How far a metric's value is from perfect, which is 0.
double shortfall(Metric metric, double value);

/// What suits the target's metric. Nothing if it has none, or that is the log loss, or unless the
/// rows have both of two labels.
std::optional<double> choose_threshold(const HeldOut& held_out, const features::Target& target);

}  // namespace sprat::infer
