// The optimisers.
#if defined(SPRAT_CPU_OPTIMIZER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_OPTIMIZER_INL_H
#undef SPRAT_CPU_OPTIMIZER_INL_H
#else
#define SPRAT_CPU_OPTIMIZER_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/cpu/engine.h"
#include "backend/cpu/vector-inl.h"
#include "backend/job.h"
#include "base/buffer.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Trainable numbers and the optimiser's memory of them, all at the same offsets.
struct Variables {
  Variables() = default;
  explicit Variables(std::size_t size)
      : values(working_buffer(size)), means(working_buffer(size)), squares(working_buffer(size)) {}

  Buffer<float> values;
  Buffer<float> means;
  Buffer<float> squares;
};

/// An estimate and one step of Newton's method, for a normal `value`.
HWY_INLINE Vector inverse_root(Vector value) {
  const Vector guess = hn::ApproximateReciprocalSqrt(value);
  return guess * hn::NegMulAdd(value * guess, splat(0.5F) * guess, splat(1.5F));
}

/// Adam's division and its root would both wait for the divider. AVX-512's estimate is close enough
/// to leave an error of 2 in 10 million. Only its argument is clamped, so 0 and infinity are kept.
HWY_INLINE Vector root_plus(Vector square, Vector epsilon) {
  if constexpr (lanes < 16) return hn::Sqrt(square) + epsilon;
  const Vector normal = hn::Min(hn::Max(square, splat(std::numeric_limits<float>::min())),
                                splat(std::numeric_limits<float>::max()));
  return hn::MulAdd(square, inverse_root(normal), epsilon);
}

/// One step's update, with its constants in vectors.
class Update {
 public:
  /// `first_power` and `second_power` are Adam's betas raised to the number of this step.
  HWY_INLINE Update(const UpdateRule& rule, float factor, double first_power, double second_power)
      : adaptive_(rule.optimizer != Optimizer::sgd),
        decoupled_(rule.optimizer == Optimizer::adamw),
        has_momentum_(rule.momentum != 0),
        factor_(splat(factor)),
        keep_mean_(splat(static_cast<float>(adaptive_ ? rule.beta1 : rule.momentum))),
        take_mean_(splat(static_cast<float>(1 - rule.beta1))),
        keep_square_(splat(static_cast<float>(rule.beta2))),
        take_square_(splat(static_cast<float>(1 - rule.beta2))),
        correction_(zero()),
        epsilon_(zero()) {
    if (!adaptive_) return;
    // Both bias corrections are moved out of the square root and into these two.
    const double spread = std::sqrt(1 - second_power);
    correction_ = splat(static_cast<float>(spread / (1 - first_power)));
    epsilon_ = splat(static_cast<float>(rule.epsilon * spread));
  }

  /// The schedule's, on all rates.
  Vector factor() const { return factor_; }

  HWY_INLINE void apply(Vector gradient, Vector rate, Vector decay, float* value, float* mean,
                        float* square) const {
    const Vector step = rate * factor_;
    Vector weight = load(value);
    if (decoupled_) {
      weight = hn::NegMulAdd(step * decay, weight, weight);
    } else {
      gradient = hn::MulAdd(decay, weight, gradient);
    }
    if (adaptive_) {
      const Vector first = hn::MulAdd(keep_mean_, load(mean), take_mean_ * gradient);
      const Vector second =
          hn::MulAdd(keep_square_, load(square), take_square_ * gradient * gradient);
      store(first, mean);
      store(second, square);
      store(hn::NegMulAdd(step * correction_, first / root_plus(second, epsilon_), weight), value);
      return;
    }
    if (has_momentum_) {
      gradient = hn::MulAdd(keep_mean_, load(mean), gradient);
      store(gradient, mean);
    }
    store(hn::NegMulAdd(step, gradient, weight), value);
  }

  /// Updates the block at `offset`, from a gradient with the same layout.
  void apply(const float* gradient, const Rate& rate, Variables& variables, std::size_t offset,
             Block block) const {
    const Update self = *this;  // A copy cannot alias the stores, so it stays in registers.
    const Vector step = splat(static_cast<float>(rate.step));
    const Vector decay = splat(static_cast<float>(rate.decay));
    float* values = variables.values.data() + offset;
    float* means = variables.means.data() + offset;
    float* squares = variables.squares.data() + offset;
    if (block.width == block.stride) block = {1, block.rows * block.width, 0};
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t at = row * block.stride; at < row * block.stride + block.width;
           at += lanes) {
        prefetch_to_write(values + at + 384);  // A team's other threads have read them.
        self.apply(load(gradient + at), step, decay, values + at, means + at, squares + at);
      }
    }
  }

 private:
  bool adaptive_;
  bool decoupled_;
  bool has_momentum_;
  Vector factor_;
  Vector keep_mean_;
  Vector take_mean_;
  Vector keep_square_;
  Vector take_square_;
  Vector correction_;
  Vector epsilon_;
};

/// Counts steps for Adam's bias corrections.
class UpdateClock {
 public:
  HWY_INLINE Update next(const UpdateRule& rule, float factor) {
    first_power_ *= rule.beta1;
    second_power_ *= rule.beta2;
    return {rule, factor, first_power_, second_power_};
  }

  /// Rounds as `steps` calls of `next` would, until the powers are too small to change `1 - power`.
  void seek(const UpdateRule& rule, std::uint64_t steps) {
    first_power_ = second_power_ = 1;
    for (; steps > 0 && std::max(first_power_, second_power_) > 0x1p-60; --steps) {
      first_power_ *= rule.beta1;
      second_power_ *= rule.beta2;
    }
  }

 private:
  double first_power_ = 1;
  double second_power_ = 1;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
