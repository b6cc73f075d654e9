#include "backend/reference/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sprat::reference {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

/// Cross-entropy takes the logarithm of 1 less this, so its last bit counts. The denominator
/// rounds to 1 from x = 16.6, where the true value would not until 17.3.
Point float32_sigmoid(double x) {
  const double y = in_float32(1 / in_float32(1 + std::exp(-x)));
  return {y, y * (1 - y)};
}

Point float32_tanh(double x) {
  const double y = in_float32(std::tanh(x));
  return {y, 1 - y * y};
}

Point gelu_tanh(double x) {
  constexpr double cubic = 0.044715;
  const double factor = std::sqrt(2 / std::numbers::pi);
  const Point inner = tanh(factor * (x + cubic * x * x * x));
  return {x * (1 + inner.value) / 2,
          (1 + inner.value + x * inner.slope * factor * (1 + 3 * cubic * x * x)) / 2};
}

Point softplus(double x, double beta, double threshold) {
  if (beta * x > threshold) return {x, 1};
  return {std::log1p(std::exp(beta * x)) / beta, logistic(beta * x)};
}

Point clamp(double x, double low, double high, double slope_at_ends) {
  const double value = std::min(std::max(x, low), high);
  if (x > low && x < high) return {value, 1};
  return {value, x >= low && x <= high ? slope_at_ends : 0};
}

Point huber(double x, double delta) {
  if (std::abs(x) >= delta) return {delta * (std::abs(x) - delta / 2), delta * sign(x)};
  return {x * x / 2, x};
}

BinaryPoint cross_entropy(double x, double y) {
  constexpr double least_logarithm = -100;
  constexpr double least_variance = 1e-12;
  return {-y * std::max(std::log(x), least_logarithm) -
              (1 - y) * std::max(std::log1p(-x), least_logarithm),
          (x - y) / std::max(x * (1 - x), least_variance)};
}

}  // namespace

Point relu(double x) { return x <= 0 ? Point{0, 0} : Point{x, 1}; }

Point elu(double x, double alpha, double scale, double input_scale) {
  if (x > 0) return {scale * x, scale};
  return {scale * alpha * std::expm1(input_scale * x),
          scale * alpha * input_scale * std::exp(input_scale * x)};
}

Point sigmoid(double x) { return {logistic(x), logistic(x) * logistic(-x)}; }

Point tanh(double x) { return {std::tanh(x), 1 - std::tanh(x) * std::tanh(x)}; }

Point gelu(double x) {
  const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
  return {x * below, below + x * std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)};
}

Point silu(double x) { return {x * logistic(x), logistic(x) * (1 + x * logistic(-x))}; }

Point evaluate(const graph::Unary& layer, double x) {
  using graph::Function;
  const double a = layer.a;
  const double b = layer.b;
  const double c = layer.c;
  switch (layer.function) {
    case Function::affine: return {a * x + b, a};
    case Function::relu: return relu(x);
    case Function::leaky_relu: return x > 0 ? Point{x, 1} : Point{a * x, a};
    case Function::elu: return elu(x, a, b, c);
    case Function::sigmoid: return float32_sigmoid(x);
    case Function::tanh: return float32_tanh(x);
    case Function::gelu: return gelu(x);
    case Function::gelu_tanh: return gelu_tanh(x);
    case Function::silu: return silu(x);
    case Function::softplus: return softplus(x, a, b);
    case Function::clamp: return clamp(x, a, b, c);
    case Function::exp: return {std::exp(x), std::exp(x)};
    case Function::log: return {std::log(x), 1 / x};
    case Function::abs: return {std::abs(x), sign(x)};
    case Function::power: return {std::pow(x, a), a * std::pow(x, a - 1)};
    case Function::huber: return huber(x, a);
    case Function::truncate: return {std::trunc(x), 0};
    case Function::detach: break;
  }
  return {x, 0};
}

double pull_back(const graph::Unary& layer, double x, double gradient) {
  using graph::Function;
  const double slope = evaluate(layer, x).slope;
  // These stop even an infinite gradient, such as that of a square root at 0.
  const bool gate = layer.function == Function::relu || layer.function == Function::clamp ||
                    layer.function == Function::truncate || layer.function == Function::detach;
  return gate && slope == 0 ? 0 : gradient * slope;
}

BinaryPoint evaluate(graph::Operator operation, double x, double y) {
  using graph::Operator;
  switch (operation) {
    case Operator::add: return {x + y, 1, 1};
    case Operator::subtract: return {x - y, 1, -1};
    case Operator::multiply: return {x * y, y, x};
    case Operator::divide: return {x / y, 1 / y, -x / y / y};
    case Operator::cross_entropy: break;
  }
  return cross_entropy(x, y);
}

}  // namespace sprat::reference
