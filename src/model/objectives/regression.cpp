// Objectives whose target is a quantity.
#include <algorithm>
#include <array>
#include <cmath>

#include "model/objectives/registry.h"

namespace sprat {
namespace {

/// Its target is in units of the spread. A subclass gives its traits, `loss`, `gradient` and
/// `loss_unit`. It overrides more only if it has a link or does not estimate the mean.
class Regression : public Objective {
 public:
  using Objective::Objective;

  void encode(const features::Target& target, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = static_cast<float>((values[0] - centre(target)) / target.spread);
  }
  std::vector<float> initial_bias(std::size_t, const Dataset&) const override { return {0}; }

  std::vector<double> best_constant(std::size_t, const Dataset& data,
                                    std::span<const RowIndex> rows) const override {
    WeightedMean target;
    for (const RowIndex row : rows)
      target.add({double{data.weight(row)} * data.target(row), data.weight(row)});
    return {link(target.mean())};
  }

  void add_prediction(const features::Target& target, std::span<const float> outputs,
                      double /*logit_scale*/, double share, double* sums) const override {
    *sums += share * (centre(target) + target.spread * inverse_link(outputs[0]));
  }

  double prediction_loss(const features::Target& target, double predicted,
                         std::span<const float> targets) const override {
    if (!target.bounds.empty())
      predicted = std::clamp(predicted, target.bounds[0], target.bounds[1]);
    // In units of the spread, so that a huge target's square does not overflow.
    const double output = link((predicted - centre(target)) / target.spread);
    return loss({&output, 1}, targets);
  }

 protected:
  /// The output that predicts a target, and the target that an output predicts.
  virtual double link(double target) const { return target; }
  virtual double inverse_link(double output) const { return output; }
};

class Squared final : public Regression {
 public:
  Squared() : Regression({.kind = "squared", .description = "mean squared error"}) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return (outputs[0] - targets[0]) * (outputs[0] - targets[0]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 2 * (outputs[0] - targets[0]);
  }

  double loss_unit(double spread) const override { return spread * spread; }
  double score(double mean, double spread) const override { return spread * std::sqrt(mean); }
  double score_error(double mean, double error, double spread) const override {
    return score(mean, spread) * error / (2 * mean);
  }
};

}  // namespace

std::span<const ObjectiveFactory> regression_objectives() {
  static constexpr std::array factories = {&without_parameter<Squared>};
  return factories;
}

}  // namespace sprat
