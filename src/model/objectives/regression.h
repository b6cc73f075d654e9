#pragma once

#include "model/objective.h"

namespace sprat {

/// An objective whose target is a quantity, in units of its spread. A subclass gives its traits,
/// `loss`, `gradient` and `loss_unit`. It overrides more only if it has a link or does not estimate
/// the mean.
class Regression : public Objective {
 public:
  using Objective::Objective;

  void encode(const features::Target& target, std::span<const double> values,
              std::span<float> targets) const override;
  std::vector<float> initial_bias(std::size_t, const Dataset&) const override { return {0}; }
  double baseline_loss(const Dataset& data, std::span<const RowIndex> rows) const override;
  void add_prediction(const features::Target& target, std::span<const float> outputs,
                      double logit_scale, double share, double* sums) const override;
  double prediction_loss(const features::Target& target, double predicted,
                         std::span<const float> targets) const override;

 protected:
  /// The output that predicts a target, and the target that an output predicts.
  virtual double link(double target) const { return target; }
  virtual double inverse_link(double output) const { return output; }
  /// The one target that is best to predict for all of `rows`, which weigh `total`.
  virtual double best_constant(const Dataset& data, std::span<const RowIndex> rows,
                               double total) const;
};

}  // namespace sprat
