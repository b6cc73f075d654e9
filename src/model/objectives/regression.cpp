// Objectives whose target is a quantity.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/language.h"
#include "model/objectives/registry.h"

namespace sprat {
namespace {

/// Past this either way, an output is not raised to a power, so that no sum of floats overflows.
constexpr double largest_exponent = 30;

double bounded(double output) { return std::clamp(output, -largest_exponent, largest_exponent); }

WeightedMean mean_over(const Dataset& data, std::span<const RowIndex> rows, const auto& value_of) {
  WeightedMean mean;
  for (std::size_t at = 0; at < rows.size(); ++at)
    mean.add({double{data.weight(rows[at])} * value_of(at, data.target(rows[at])),
              data.weight(rows[at])});
  return mean;
}

/// Its target is in units of the spread. A subclass gives its traits, `loss` and `gradient`. It
/// overrides more only if it has a link or does not estimate the mean.
class Regression : public Objective {
 public:
  using Objective::Objective;

  void encode(const features::Target& target, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = static_cast<float>((values[0] - target.centre) / target.spread);
  }
  double decode(const features::Target& target, std::span<const float> targets) const override {
    return target.centre + target.spread * targets[0];
  }
  std::vector<float> initial_bias(std::size_t, const Dataset&) const override { return {0}; }

  std::vector<double> best_constant(std::size_t, const Dataset& data,
                                    std::span<const RowIndex> rows) const override {
    return {mean_over(data, rows, [](std::size_t, double target) { return target; }).mean()};
  }

  void add_prediction(const features::Target& target, std::span<const float> outputs,
                      double /*logit_scale*/, double share, double* sums) const override {
    *sums += share * (target.centre + target.spread * inverse_link(outputs[0]));
  }

  WeightedMean total_error(std::span<const float> outputs, const Dataset& data,
                           std::span<const RowIndex> rows, double) const override {
    return mean_over(data, rows, [&](std::size_t at, double target) {
      return error(inverse_link(outputs[at]), target);
    });
  }
  WeightedMean baseline_error(std::size_t outputs, const Dataset& data,
                              std::span<const RowIndex> train,
                              std::span<const RowIndex> scored) const override {
    const double constant = inverse_link(best_constant(outputs, data, train)[0]);
    return mean_over(data, scored,
                     [&](std::size_t, double target) { return error(constant, target); });
  }
  double prediction_error(const features::Target& target, double predicted,
                          std::span<const float> targets) const override {
    // In units of the spread, so that a huge target's square does not overflow.
    return error((predicted - target.centre) / target.spread, targets[0]);
  }
  double score(double mean, double spread) const override { return spread * std::sqrt(mean); }
  double score_error(double mean, double error, double spread) const override {
    return score(mean, spread) * error / (2 * mean);
  }

 protected:
  /// Of a prediction in the target's units.
  virtual double error(double predicted, double target) const {
    return (predicted - target) * (predicted - target);
  }

 private:
  double inverse_link(double output) const {
    return traits().inverse_link.empty() ? output : std::exp(bounded(output));
  }
};

class Squared final : public Regression {
 public:
  Squared() : Regression({.kind = "squared", .description = tr_later("mean squared error")}) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return error(outputs[0], targets[0]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 2 * (outputs[0] - targets[0]);
  }
  double loss_unit(double spread) const override { return spread * spread; }
};

/// Squared error of the logarithm. Its target is that logarithm.
class Logarithmic final : public Regression {
 public:
  Logarithmic()
      : Regression({.kind = "log",
                    .inverse_link = "Exp",
                    .description = tr_later("mean squared error of the logarithm"),
                    .baseline = tr_later("the geometric mean"),
                    .main_score = "rmsle"}) {}

  void encode(const features::Target& target, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = static_cast<float>(std::log(values[0] - target.centre) - std::log(target.spread));
  }
  double decode(const features::Target& target, std::span<const float> targets) const override {
    return target.centre + target.spread * std::exp(double{targets[0]});
  }
  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return (outputs[0] - targets[0]) * (outputs[0] - targets[0]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 2 * (outputs[0] - targets[0]);
  }
  double score(double mean, double /*spread*/) const override { return std::sqrt(mean); }

 private:
  double error(double predicted, double target) const override {
    return Regression::error(std::log(predicted), target);
  }
};

/// The losses that grow in proportion to a large error, and so estimate a quantile.
class Robust : public Regression {
 public:
  Robust(const Traits& traits, double quantile, std::optional<double> parameter = {})
      : Regression(traits, parameter), quantile_(quantile) {}

  std::vector<double> best_constant(std::size_t, const Dataset& data,
                                    std::span<const RowIndex> rows) const override {
    std::vector<RowIndex> order(rows.begin(), rows.end());
    std::ranges::stable_sort(order, {}, [&](RowIndex row) { return data.target(row); });
    double left = quantile_ * data.total_weight(rows);
    for (const RowIndex row : order) {
      left -= data.weight(row);
      if (left <= 0 || row == order.back()) return {data.target(row)};
    }
    return {0};
  }
  /// A wild target would otherwise set a trend's slope.
  double residual(double output, std::span<const float> targets) const override {
    return std::clamp(targets[0] - output, quantile_ - 1, quantile_);
  }
  double loss_unit(double spread) const override { return spread; }
  double score(double mean, double spread) const override { return mean * spread; }
  double score_error(double, double error, double spread) const override { return error * spread; }

 protected:
  double error(double predicted, double target) const override {
    return std::abs(predicted - target);
  }

 private:
  double quantile_;
};

class Absolute final : public Robust {
 public:
  Absolute()
      : Robust({.kind = "absolute",
                .description = tr_later("mean absolute error"),
                .baseline = tr_later("the median"),
                .main_score = "mae"},
               0.5) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return error(outputs[0], targets[0]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = outputs[0] > targets[0] ? 1 : -1;
  }
};

/// Squared up to an error of its parameter, in units of the spread.
class Huber final : public Robust {
 public:
  static constexpr double usual = 0.5;
  static bool takes(double threshold) { return threshold >= 1e-6 && threshold <= 1e6; }

  explicit Huber(double threshold)
      : Robust({.kind = "huber",
                .description = tr_later("Huber loss"),
                .baseline = tr_later("the median"),
                .main_score = "mae"},
               0.5, threshold) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double slope = std::clamp(outputs[0] - targets[0], -parameter(), parameter());
    return slope * (2 * (outputs[0] - targets[0]) - slope);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 2 * std::clamp(outputs[0] - targets[0], -parameter(), parameter());
  }
  double loss_unit(double spread) const override { return spread * spread; }
};

class Quantile final : public Robust {
 public:
  static constexpr double usual = 0.5;
  static bool takes(double quantile) { return quantile > 0 && quantile < 1; }

  explicit Quantile(double quantile)
      : Robust({.kind = "quantile",
                .description = tr_later("pinball loss"),
                .baseline = tr_later("the quantile"),
                .main_score = "pinball"},
               quantile, quantile) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    return error(outputs[0], targets[0]);
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = slope(outputs[0], targets[0]);
  }

 private:
  double slope(double output, double target) const {
    return output > target ? 1 - parameter() : -parameter();
  }
  double error(double predicted, double target) const override {
    return slope(predicted, target) * (predicted - target);
  }
};

/// The deviance of a target whose variance is its mean to some power. The output is the logarithm
/// of that mean.
class Deviance : public Regression {
 public:
  Deviance(std::string_view kind, std::string_view description, double power,
           std::optional<double> parameter = {})
      : Regression({.kind = kind,
                    .inverse_link = "Exp",
                    .description = description,
                    .variance_power = power},
                   parameter) {}

  std::vector<double> best_constant(std::size_t outputs, const Dataset& data,
                                    std::span<const RowIndex> rows) const override {
    return {bounded(std::log(Regression::best_constant(outputs, data, rows)[0]))};
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    const double z = bounded(outputs[0]);
    outputs[0] = 2 * (std::exp(z) - targets[0]) * std::exp((1 - traits().variance_power) * z);
  }
  double residual(double output, std::span<const float> targets) const override {
    return targets[0] * std::exp(-bounded(output)) - 1;
  }
  double loss_unit(double spread) const override {
    return std::pow(spread, 2 - traits().variance_power);
  }
};

class Poisson final : public Deviance {
 public:
  Poisson() : Deviance("poisson", tr_later("Poisson deviance"), 1) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double z = bounded(outputs[0]);
    const double y = targets[0];
    return 2 * (std::exp(z) - y + (y > 0 ? y * (std::log(y) - z) : 0));
  }
};

class Gamma final : public Deviance {
 public:
  Gamma() : Deviance("gamma", tr_later("gamma deviance"), 2) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double z = bounded(outputs[0]);
    const double y = targets[0];
    return 2 * (y * std::exp(-z) - 1 + z - std::log(std::max(y, 1e-30)));
  }
};

class Tweedie final : public Deviance {
 public:
  static constexpr double usual = 1.5;
  static bool takes(double power) { return power >= 1.01 && power <= 1.99; }

  explicit Tweedie(double power)
      : Deviance("tweedie", tr_later("Tweedie deviance"), power, power) {}

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double z = bounded(outputs[0]);
    const double y = targets[0];
    const double above = parameter() - 1;
    const double below = 2 - parameter();
    return 2 * (y * std::exp(-above * z) / above + std::exp(below * z) / below -
                std::pow(y, below) / (above * below));
  }
};

template <typename Kind>
ObjectivePtr with_parameter(std::optional<double> parameter) {
  const double value = parameter.value_or(Kind::usual);
  return Kind::takes(value) ? std::make_shared<const Kind>(value) : nullptr;
}

}  // namespace

std::span<const ObjectiveFactory> regression_objectives() {
  static constexpr std::array factories = {
      &without_parameter<Squared>, &without_parameter<Absolute>,    &with_parameter<Huber>,
      &with_parameter<Quantile>,   &without_parameter<Logarithmic>, &without_parameter<Poisson>,
      &without_parameter<Gamma>,   &with_parameter<Tweedie>};
  return factories;
}

}  // namespace sprat
