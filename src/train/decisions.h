// What a model needs besides its networks, to decide, to say how sure it is, and to say why.
#pragma once

#include "infer/held_out.h"
#include "train/prepare.h"

namespace sprat::training {

/// Whether `fit_decisions` has a use for held-out predictions, which with many labels are large.
inline bool needs_held_out(const features::Target& target) {
  return target.width() <= 2 || target.metric;
}

/// The model's predictions of the table of --validation. Its rows must be shown.
infer::HeldOut predict_validation(const ModelData& model, const Prepared& prepared,
                                  Context& context);

/// Gives the model its intervals or its threshold. `held_out` is of `prepared.data`, and may have
/// no rows.
void fit_decisions(ModelData& model, infer::HeldOut& held_out, const Prepared& prepared,
                   Context& context);

/// Nothing unless the target has a metric.
std::optional<MetricScore> metric_score(const infer::HeldOut& held_out,
                                        const features::Target& target);

}  // namespace sprat::training
