// The activations and optimisers, as the textbook writes them.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "backend/job.h"

namespace sprat::reference {

using Vector = std::vector<double>;

struct Activated {
  double value;
  double slope;
};

inline double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

inline Activated activate(Activation activation, double z) {
  switch (activation) {
    case Activation::sigmoid: return {sigmoid(z), sigmoid(z) * sigmoid(-z)};
    case Activation::tanh: return {std::tanh(z), 1 - std::tanh(z) * std::tanh(z)};
    case Activation::relu: return z <= 0 ? Activated{0, 0} : Activated{z, 1};
    case Activation::silu: return {z * sigmoid(z), sigmoid(z) * (1 + z * sigmoid(-z))};
    case Activation::gelu: {
      const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
      return {z * below, below + z * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi)};
    }
    case Activation::selu: {
      constexpr double scale = 1.0507009873554805;
      constexpr double alpha = 1.6732632423543772;
      if (z > 0) return {scale * z, scale};
      return {scale * alpha * std::expm1(z), scale * alpha * std::exp(z)};
    }
    case Activation::identity: break;
  }
  return {z, 1};
}

/// Trainable numbers with their gradient and the optimiser's memory.
struct Variable {
  explicit Variable(const std::vector<float>& start)
      : value(start.begin(), start.end()),
        gradient(start.size()),
        mean(start.size()),
        square(start.size()) {}

  /// Applies the gradient and clears it. `count` is the number of this step, from 1.
  void update(const UpdateRule& rule, const Rate& rate, double factor, double count) {
    const double step = rate.step * factor;
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (rule.optimizer == Optimizer::adamw) {
        value[i] *= 1 - step * rate.decay;
      } else {
        gradient[i] += rate.decay * value[i];
      }
      if (rule.optimizer == Optimizer::sgd) {
        mean[i] = rule.momentum * mean[i] + gradient[i];
        value[i] -= step * mean[i];
      } else {
        mean[i] = rule.beta1 * mean[i] + (1 - rule.beta1) * gradient[i];
        square[i] = rule.beta2 * square[i] + (1 - rule.beta2) * gradient[i] * gradient[i];
        const double spread = std::sqrt(square[i] / (1 - std::pow(rule.beta2, count)));
        value[i] -= step * mean[i] / (1 - std::pow(rule.beta1, count)) / (spread + rule.epsilon);
      }
      gradient[i] = 0;
    }
  }

  Vector value;
  Vector gradient;
  Vector mean;
  Vector square;
};

}  // namespace sprat::reference
