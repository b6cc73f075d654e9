#pragma once

#include "model/objective.h"

namespace sprat::test {

/// An objective that is not registered: it has two target columns, a score of its own, and no
/// vector form.
class TwoTargets final : public Objective {
 public:
  TwoTargets() : Objective({.kind = "two_targets", .target_columns = 2, .main_score = "product"}) {}

  void encode(const features::Target&, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = static_cast<float>(values[0]);
    targets[1] = 2 * targets[0];
  }
  double decode(const features::Target&, std::span<const float> targets) const override {
    return targets[0];
  }
  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return (outputs[0] - targets[0]) * (outputs[0] - targets[1]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 2 * outputs[0] - targets[0] - targets[1];
  }
  std::vector<float> initial_bias(std::size_t, const Dataset&) const override { return {0}; }
  std::vector<double> best_constant(std::size_t, const Dataset&,
                                    std::span<const RowIndex>) const override {
    return {0};
  }
  void add_prediction(const features::Target&, std::span<const float> outputs, double, double share,
                      double* sums) const override {
    *sums += share * outputs[0];
  }
  double prediction_error(const features::Target&, double predicted,
                          std::span<const float> targets) const override {
    return loss({&predicted, 1}, targets);
  }
};

}  // namespace sprat::test
