// The steps that take each element by itself.

#include <cmath>

#include "backend/cpu/general/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

using graph::Function;
using graph::Operator;

/// The arrays of a step. They are all as long, and `to` may be one of the others.
struct Elements {
  const float* from;
  float* to;
  std::size_t count;
  bool accumulate;

  Elements(const Step& step, const Panel& panel)
      : from(panel.from(step)),
        to(panel.to(step)),
        count(step.to.width * panel.pitch),
        accumulate(step.accumulate) {}

  /// Writes `result(the vector of from, its offset)`.
  template <typename Result>
  HWY_INLINE void map(const Result& result) const {
    const Elements self = *this;  // A copy cannot alias the stores, so it stays in registers.
    for (std::size_t at = 0; at < self.count; at += lanes)
      put(result(load(self.from + at), at), self.to + at, self.accumulate);
  }
};

/// The body of a vector's function of `v`, the vector of a step's `from` at offset `at`.
#define SPRAT_MAP(...) \
  elements.map([=](Vector v, [[maybe_unused]] std::size_t at) SPRAT_LAMBDA { return __VA_ARGS__; })

inline HWY_NOINLINE void copy(const Elements& elements) { SPRAT_MAP(v); }

inline HWY_NOINLINE void multiply_by(const Elements& elements, float factor) {
  SPRAT_MAP(v * splat(factor));
}

inline HWY_NOINLINE void multiply_by(const Elements& elements, const float* factors) {
  SPRAT_MAP(v * load(factors + at));
}

inline HWY_NOINLINE void divide_by(const Elements& elements, const float* divisors) {
  SPRAT_MAP(v / load(divisors + at));
}

inline void fill(float* to, std::size_t count, float value, bool accumulate) {
  for (std::size_t at = 0; at < count; at += lanes) put(splat(value), to + at, accumulate);
}

inline HWY_NOINLINE void power_by_lane(float (&values)[lanes], double exponent) {
  for (float& value : values) value = static_cast<float>(std::pow(double{value}, exponent));
}

/// The exponents that PyTorch treats apart are the common ones, and those of their slopes.
HWY_INLINE Vector power(Vector x, double exponent) {
  if (exponent == 2) return x * x;
  if (exponent == 1) return x;
  if (exponent == 3) return x * x * x;
  if (exponent == 0.5) return hn::Sqrt(x);
  if (exponent == -0.5) return splat(1) / hn::Sqrt(x);
  if (exponent == -1) return splat(1) / x;
  if (exponent == -2) return splat(1) / (x * x);
  float values[lanes];
  store(x, values);
  power_by_lane(values, exponent);
  return load(values);
}

/// The tanh form of GELU is x × sigmoid(x × (linear + cubic × x²)).
inline constexpr float gelu_linear = 1.5957691216F;
inline constexpr float gelu_cubic = 0.0713548163F;

HWY_INLINE Vector gelu_argument(Vector x) {
  return x * hn::MulAdd(x * x, splat(gelu_cubic), splat(gelu_linear));
}

/// The slope of x × f, where f's own slope has yet to be multiplied by `inner`.
HWY_INLINE Vector gated_slope(Vector x, const Activated& f, Vector inner) {
  return hn::MulAdd(x * f.slope, inner, f.value);
}

HWY_INLINE Vector gelu_tanh_slope(Vector x) {
  return gated_slope(x, logistic_with_slope(gelu_argument(x)),
                     hn::MulAdd(x * x, splat(3 * gelu_cubic), splat(gelu_linear)));
}

HWY_INLINE Vector softplus(Vector z) {
  return at_least(z, zero()) + log_one_plus(exp(minus_magnitude(z)));
}

HWY_INLINE Vector huber(Vector size, Vector delta) {
  return hn::IfThenElse(size < delta, size * size * splat(0.5F),
                        delta * hn::NegMulAdd(delta, splat(0.5F), size));
}

HWY_INLINE Vector sign(Vector x) {
  return hn::IfThenElseZero(hn::Abs(x) > zero(), hn::CopySign(splat(1), x));
}

inline HWY_NOINLINE void unary(const Step& step, const Panel& panel) {
  const auto& layer = step.layer<graph::Unary>();
  const Elements elements(step, panel);
  const Vector a = splat(layer.a);
  const Vector b = splat(layer.b);
  const Vector c = splat(layer.c);
  const double exponent = layer.a;
  switch (layer.function) {
    case Function::affine: return SPRAT_MAP(hn::MulAdd(a, v, b));
    case Function::relu: return SPRAT_MAP(activate<Activation::relu>(v).value);
    case Function::leaky_relu: return SPRAT_MAP(hn::IfThenElse(v > zero(), v, a * v));
    case Function::elu:
      return SPRAT_MAP(hn::IfThenElse(v > zero(), b * v, a * b * exp_minus_one(c * v)));
    case Function::sigmoid: return SPRAT_MAP(logistic(v));
    case Function::tanh: return SPRAT_MAP(tanh(v));
    case Function::gelu: return SPRAT_MAP(v * normal(v).value);
    case Function::gelu_tanh: return SPRAT_MAP(v / sigmoid_divisor(gelu_argument(v)));
    case Function::silu: return SPRAT_MAP(v / sigmoid_divisor(v));
    case Function::softplus: return SPRAT_MAP(hn::IfThenElse(a * v > b, v, softplus(a * v) / a));
    case Function::clamp: return SPRAT_MAP(at_most(at_least(v, a), b));
    case Function::exp: return SPRAT_MAP(exp(v));
    case Function::log: return SPRAT_MAP(log(v));
    case Function::abs: return SPRAT_MAP(hn::Abs(v));
    case Function::power: return SPRAT_MAP(power(v, exponent));
    case Function::huber: return SPRAT_MAP(huber(hn::Abs(v), a));
    case Function::truncate: return SPRAT_MAP(hn::Trunc(v));
    case Function::detach: return copy(elements);
  }
}

/// Where a ReLU or a clamp is flat, it stops even a gradient that is not finite.
HWY_INLINE Vector through_clamp(Vector gradient, Vector x, Vector low, Vector high,
                                Vector at_ends) {
  const auto within = hn::And(hn::And(x >= low, x <= high), at_ends != zero());
  return hn::IfThenElse(hn::And(x > low, x < high), gradient,
                        hn::IfThenElseZero(within, gradient * at_ends));
}

inline HWY_NOINLINE void unary_gradient(const Step& step, const Panel& panel) {
  const auto& layer = step.layer<graph::Unary>();
  const Elements elements(step, panel);
  const Vector a = splat(layer.a);
  const Vector b = splat(layer.b);
  const Vector c = splat(layer.c);
  const double exponent = layer.a;
  const float* in = panel.value(step.in);
  const float* out = panel.value(step.out);
  const auto x = [in](std::size_t at) SPRAT_LAMBDA { return load(in + at); };
  const auto y = [out](std::size_t at) SPRAT_LAMBDA { return load(out + at); };
  switch (layer.function) {
    case Function::affine: return multiply_by(elements, layer.a);
    case Function::relu: return SPRAT_MAP(hn::IfThenZeroElse(y(at) <= zero(), v));
    case Function::leaky_relu: return SPRAT_MAP(hn::IfThenElse(x(at) > zero(), v, a * v));
    case Function::elu:
      return SPRAT_MAP(v * hn::IfThenElse(x(at) > zero(), b, a * b * c * exp(c * x(at))));
    case Function::sigmoid: return SPRAT_MAP(v * (splat(1) - y(at)) * y(at));
    case Function::tanh: return SPRAT_MAP(v * ((splat(1) - y(at)) * (splat(1) + y(at))));
    case Function::gelu: return SPRAT_MAP(v * gated_slope(x(at), normal(x(at)), splat(1)));
    case Function::gelu_tanh: return SPRAT_MAP(v * gelu_tanh_slope(x(at)));
    case Function::silu:
      return SPRAT_MAP(v * gated_slope(x(at), logistic_with_slope(x(at)), splat(1)));
    case Function::softplus:
      return SPRAT_MAP(hn::IfThenElse(a * x(at) > b, v, v * logistic_with_slope(a * x(at)).value));
    case Function::clamp: return SPRAT_MAP(through_clamp(v, x(at), a, b, c));
    case Function::exp: return multiply_by(elements, out);
    case Function::log: return divide_by(elements, in);
    case Function::abs: return SPRAT_MAP(v * sign(x(at)));
    case Function::power: return SPRAT_MAP(v * (a * power(x(at), exponent - 1)));
    case Function::huber: return SPRAT_MAP(v * at_most(at_least(x(at), hn::Neg(a)), a));
    case Function::truncate:
    case Function::detach: return;
  }
}

inline bool are_probabilities(const float* values, std::size_t width, const Panel& panel) {
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const auto used = first_lanes(panel.rows - row);
    for (std::size_t column = 0; column < width; ++column) {
      const Vector x = hn::IfThenElseZero(used, load(values + column * panel.pitch + row));
      if (!hn::AllTrue(Floats(), hn::And(x >= zero(), x <= splat(1)))) return false;
    }
  }
  return true;
}

HWY_INLINE Vector cross_entropy(Vector x, Vector y) {
  const Vector least = splat(-100);
  return hn::MulSub(y - splat(1), at_least(log_one_minus(x), least), y * at_least(log(x), least));
}

inline HWY_NOINLINE bool binary(const Step& step, const Panel& panel) {
  const Elements elements(step, panel);
  const float* right = panel.value(step.other);
  switch (step.layer<graph::Binary>().operation) {
    case Operator::add: SPRAT_MAP(v + load(right + at)); break;
    case Operator::subtract: SPRAT_MAP(v - load(right + at)); break;
    case Operator::multiply: multiply_by(elements, right); break;
    case Operator::divide: divide_by(elements, right); break;
    case Operator::cross_entropy:
      SPRAT_MAP(cross_entropy(v, load(right + at)));
      return are_probabilities(elements.from, step.to.width, panel) &&
             are_probabilities(right, step.to.width, panel);
  }
  return true;
}

inline HWY_NOINLINE void binary_gradient(const Step& step, const Panel& panel) {
  const Elements elements(step, panel);
  const bool for_left = step.action == Action::left_gradient;
  const float* left = panel.value(step.in);
  const float* right = panel.value(step.other);
  const float* out = panel.value(step.out);
  switch (step.layer<graph::Binary>().operation) {
    case Operator::add: return copy(elements);
    case Operator::subtract: return multiply_by(elements, for_left ? 1.0F : -1.0F);
    case Operator::multiply: return multiply_by(elements, for_left ? right : left);
    case Operator::divide:
      if (for_left) return divide_by(elements, right);
      return SPRAT_MAP(hn::Neg(v) * (load(out + at) / load(right + at)));
    case Operator::cross_entropy:
      return SPRAT_MAP(v * (load(left + at) - load(right + at)) /
                       at_least((splat(1) - load(left + at)) * load(left + at), splat(1e-12F)));
  }
}

#undef SPRAT_MAP

/// The mask is made again on the way back, which costs less than keeping it.
inline HWY_NOINLINE void dropout(const Step& step, const Panel& panel) {
  const DropoutMask mask(derive_seed(panel.pass.seed, step.place),
                         step.layer<graph::Dropout>().rate);
  const Elements elements(step, panel);
  const std::size_t width = step.to.width;
  const std::size_t pitch = panel.pitch;
  auto column_start = hn::Iota(Words(), 0) * word(width) + word(panel.first_row * width + mask.key);
  for (std::size_t first = 0; first < elements.count; first += pitch) {
    auto position = column_start;
    for (std::size_t at = first; at < first + pitch; at += lanes) {
      put(load(elements.from + at) * dropout_factors(mask, position), elements.to + at,
          elements.accumulate);
      position = position + word(lanes * width);
    }
    column_start = column_start + word(1);
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
