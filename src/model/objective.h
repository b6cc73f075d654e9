// What a network is trained to minimise, and what its outputs then stand for.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/language.h"
#include "features/target.h"
#include "model/dataset.h"

namespace sprat {

/// A weighted mean under construction.
struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(const WeightedMean& other) {
    sum += other.sum;
    weight += other.weight;
  }
  double mean() const { return weight > 0 ? sum / weight : 0; }
};

struct Derivatives {
  double slope = 0;
  double curvature = 0;
};

/// A loss, with all that depends on it. An `output` is the network's, a `target` is as a `Dataset`
/// holds it, and a `prediction` is what the user sees: a value, or each label's probability.
///
/// The subclasses are in objectives/. Their vector forms are in backend/cpu/loss-inl.h, and their
/// GPU forms in backend/gpu/kernels/loss.cl.
class Objective {
 public:
  struct Traits {
    std::string_view kind;  ///< Its name, less any parameter.
    Task task = Task::regression;
    std::size_t target_columns = 1;  ///< In a `Dataset`. The first is the target itself.
    bool output_per_class = false;   ///< Otherwise the network has one output.
    /// Whether the outputs are logits, which temperature scaling can calibrate.
    bool has_logits = false;
    /// A regression predicts `centre + spread × f(output)`. This names f, as an ONNX operator
    /// that is also a function of torch, such as "Exp". It is empty for the identity.
    std::string_view inverse_link;
    std::string_view description;                      ///< Of the loss, to label an axis.
    std::string_view baseline = tr_later("the mean");  ///< The best constant prediction, in words.
    std::string_view main_score = "rmse";              ///< The name of `score()`.
    /// Of a deviance: the target's variance is its mean to this power. Otherwise 0.
    double variance_power = 0;
  };

  explicit Objective(const Traits& traits, std::optional<double> parameter = {})
      : traits_(traits), parameter_(parameter) {}
  virtual ~Objective() = default;

  const Traits& traits() const { return traits_; }
  double parameter() const { return parameter_.value_or(0); }
  /// As files store it, and as `make_objective` takes it.
  std::string name() const;
  std::size_t outputs(const features::Target& target) const {
    return traits_.output_per_class ? target.labels.size() : 1;
  }
  RowShape row_shape(std::size_t inputs) const { return {inputs, traits_.target_columns}; }

  // Training.

  /// Writes a row's targets from its values in the table: quantities, or a label's index.
  virtual void encode(const features::Target& target, std::span<const double> values,
                      std::span<float> targets) const = 0;
  /// The reverse, for the first value.
  virtual double decode(const features::Target& target, std::span<const float> targets) const = 0;
  /// Of one row.
  virtual double loss(std::span<const double> outputs, std::span<const float> targets) const = 0;
  /// Replaces one row's outputs by the gradient of its loss.
  virtual void gradient(std::span<double> outputs, std::span<const float> targets) const = 0;
  /// The last layer's bias at the start of training.
  virtual std::vector<float> initial_bias(std::size_t outputs, const Dataset& data) const = 0;
  /// The outputs of the best constant prediction for `rows`.
  virtual std::vector<double> best_constant(std::size_t outputs, const Dataset& data,
                                            std::span<const RowIndex> rows) const = 0;
  /// The loss on `scored` of the best constant for `train`.
  WeightedMean baseline_loss(std::size_t outputs, const Dataset& data,
                             std::span<const RowIndex> train,
                             std::span<const RowIndex> scored) const;
  /// The loss of `outputs`, row-major for `rows`, once they are multiplied by `logit_scale`.
  virtual WeightedMean total_loss(std::span<const float> outputs, const Dataset& data,
                                  std::span<const RowIndex> rows, double logit_scale) const;
  WeightedMean total_loss(std::span<const float> outputs, const Dataset& data,
                          std::span<const RowIndex> rows) const {
    return total_loss(outputs, data, rows, 1);
  }
  /// Adds the derivatives of that loss by `logit_scale`, for temperature scaling.
  virtual void add_scale_derivatives(std::span<const float> /*outputs*/, const Dataset&,
                                     std::span<const RowIndex>, double /*logit_scale*/,
                                     Derivatives&) const {}

  // Prediction.

  /// Adds `share` of one member's prediction for a row to `sums`. A probability is never 0.
  virtual void add_prediction(const features::Target& target, std::span<const float> outputs,
                              double logit_scale, double share, double* sums) const = 0;

  /// By about how much a regression's output should rise to fit a row.
  virtual double residual(double output, std::span<const float> targets) const {
    return targets[0] - output;
  }

  // Scores. They sum up each row's error, which is its loss unless users know another better.

  /// As `total_loss` and `baseline_loss`.
  virtual WeightedMean total_error(std::span<const float> outputs, const Dataset& data,
                                   std::span<const RowIndex> rows, double logit_scale) const {
    return total_loss(outputs, data, rows, logit_scale);
  }
  virtual WeightedMean baseline_error(std::size_t outputs, const Dataset& data,
                                      std::span<const RowIndex> train,
                                      std::span<const RowIndex> scored) const {
    return baseline_loss(outputs, data, train, scored);
  }

  // Scoring an ensemble, which averages predictions and so has no outputs.

  /// Which number of a row's prediction decides its loss: that of its own label, or the only one.
  virtual std::size_t scored_column(const features::Target&,
                                    std::span<const float> /*targets*/) const {
    return 0;
  }
  /// The error of a row for which that number is `predicted`.
  virtual double prediction_error(const features::Target& target, double predicted,
                                  std::span<const float> targets) const = 0;
  /// What turns a loss into the target's own units, if targets were divided by `spread`.
  virtual double loss_unit(double /*spread*/) const { return 1; }
  /// A mean error on such targets, as users see it.
  virtual double score(double mean, double spread) const { return mean * loss_unit(spread); }
  /// The standard error of that score, from that of the mean error.
  virtual double score_error(double /*mean*/, double error, double spread) const {
    return error * loss_unit(spread);
  }

 private:
  Traits traits_;
  std::optional<double> parameter_;
};

/// Keeps a regression's prediction within the target's bounds, and then moves it as a `shift` of
/// the outputs would, except that a logarithm rises along its tangent. That never takes it past 0
/// if the target has one sign.
double bound_and_shift(const Objective& objective, const features::Target& target, double predicted,
                       double shift);

using ObjectivePtr = std::shared_ptr<const Objective>;

/// One of each kind, with its default parameter.
std::vector<ObjectivePtr> all_objectives();

/// From a kind, perhaps with a colon and a parameter. Null if there is no such objective.
ObjectivePtr make_objective(std::string_view name);

/// The one that the target names, or else the usual one for its task. Null if the target names one
/// that does not exist or does not suit it.
ObjectivePtr objective_for(const features::Target& target);

}  // namespace sprat
