// PyTorch's optimisers and clipping, on its own arrays.

#include "backend/cpu/general/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

/// Calls `visit(offset, count)` for each vector of `elements`. Only the last may be short.
template <typename Visit>
HWY_INLINE void for_each_vector(Range elements, const Visit& visit) {
  std::size_t at = elements.begin;
  for (; at + lanes <= elements.end; at += lanes) visit(at, lanes);
  if (at < elements.end) visit(at, elements.end - at);
}

inline void clamp(std::span<float> values, float limit) {
  for_each_vector({0, values.size()}, [=](std::size_t at, std::size_t count) SPRAT_LAMBDA {
    store_first(clamp_magnitude(load_first(&values[at], count), limit), &values[at], count);
  });
}

inline void scale(std::span<float> values, float factor) {
  for_each_vector({0, values.size()}, [=](std::size_t at, std::size_t count) SPRAT_LAMBDA {
    store_first(load_first(&values[at], count) * splat(factor), &values[at], count);
  });
}

inline double sum_of_squares(std::span<const float> values) {
  constexpr std::size_t run = 32 * lanes;
  double total = 0;
  for (std::size_t first = 0; first < values.size(); first += run) {
    Vector sum = zero();
    for_each_vector({first, std::min(first + run, values.size())},
                    [&](std::size_t at, std::size_t count) SPRAT_LAMBDA {
                      const Vector x = load_first(&values[at], count);
                      sum = hn::MulAdd(x, x, sum);
                    });
    total += sum_of_lanes(sum);
  }
  return total;
}

HWY_INLINE Vector rounded(double value) { return splat(static_cast<float>(value)); }

/// Moves `share` of the way, measured from the nearer end.
HWY_INLINE Vector lerp(Vector start, Vector end, float share) {
  return share < 0.5F ? hn::MulAdd(splat(share), end - start, start)
                      : hn::MulAdd(splat(share - 1), end - start, end);
}

/// The arguments are copies, which cannot alias the stores and so stay in registers. The branches
/// go the same way for every vector.
template <graph::Method method>
HWY_NOINLINE void update_by(const graph::Variable variable, const UpdateFactors factors,
                            Range elements) {
  const graph::Rule rule = *factors.rule;
  const bool shrinks = rule.decay != 0 && rule.decoupled;
  const bool decays = rule.decay != 0 && !rule.decoupled;
  const bool has_momentum = rule.momentum != 0;
  const Vector decay = rounded(shrinks ? 1 - rule.rate * rule.decay : rule.decay);
  const Vector momentum = rounded(rule.momentum);
  const Vector undamped = rounded(1 - rule.dampening);
  const Vector keep_square = rounded(rule.smoothing);
  const Vector epsilon = rounded(rule.epsilon);
  const auto take_mean = static_cast<float>(1 - rule.momentum);
  const auto take_square = static_cast<float>(1 - rule.smoothing);

  for_each_vector(elements, [&](std::size_t at, std::size_t count) SPRAT_LAMBDA {
    const auto get = [=](const float* array) SPRAT_LAMBDA { return load_first(array + at, count); };
    const auto set = [=](float* array, Vector value) SPRAT_LAMBDA {
      store_first(value, array + at, count);
      return value;
    };
    Vector weight = get(variable.value);
    Vector move = get(variable.gradient);
    if (rule.maximize) move = hn::Neg(move);
    if (shrinks) weight = weight * decay;
    if (decays) move = hn::MulAdd(decay, weight, move);

    if constexpr (method == graph::Method::sgd) {
      if (has_momentum) {
        const Vector mean =
            set(variable.mean,
                factors.first ? move : hn::MulAdd(undamped, move, momentum * get(variable.mean)));
        move = rule.nesterov ? hn::MulAdd(momentum, mean, move) : mean;
      }
    } else {
      Vector square = set(variable.square, hn::MulAdd(splat(take_square) * move, move,
                                                      keep_square * get(variable.square)));
      if constexpr (method == graph::Method::adam) {
        if (rule.amsgrad) square = set(variable.extra, at_least(square, get(variable.extra)));
        move = set(variable.mean, lerp(get(variable.mean), move, take_mean)) /
               hn::MulAdd(hn::Sqrt(square), splat(factors.correction), epsilon);
      } else {
        if (rule.centered) {
          const Vector centre = set(variable.extra, lerp(get(variable.extra), move, take_square));
          square = hn::NegMulAdd(centre, centre, square);
        }
        move = move / (hn::Sqrt(square) + epsilon);
        if (has_momentum) move = set(variable.mean, hn::MulAdd(momentum, get(variable.mean), move));
      }
    }
    set(variable.value, hn::NegMulAdd(splat(factors.rate), move, weight));
  });
}

inline void update(const graph::Variable& variable, const UpdateFactors& factors, Range elements) {
  using graph::Method;
  switch (factors.rule->method) {
    case Method::sgd: return update_by<Method::sgd>(variable, factors, elements);
    case Method::adam: return update_by<Method::adam>(variable, factors, elements);
    case Method::rmsprop: return update_by<Method::rmsprop>(variable, factors, elements);
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
