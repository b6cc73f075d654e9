// Losses and their gradients, with a row in each lane.
#if defined(SPRAT_CPU_LOSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_LOSS_INL_H
#undef SPRAT_CPU_LOSS_INL_H
#else
#define SPRAT_CPU_LOSS_INL_H
#endif

#include <string_view>
#include <vector>

#include "backend/cpu/activation-inl.h"
#include "model/objective.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// log(1 + x) for x in [0, 1], as 2 atanh(x / (2 + x)).
HWY_INLINE Vector log_one_plus(Vector x) {
  const Vector s = x / (x + splat(2));
  const Vector s2 = s * s;
  const Vector s4 = s2 * s2;
  Vector series = hn::MulAdd(s2, splat(2.0F / 11), splat(2.0F / 9));
  series = hn::MulAdd(s4, splat(2.0F / 13), series);
  series = hn::MulAdd(s4, series, hn::MulAdd(s2, splat(2.0F / 7), splat(2.0F / 5)));
  return s * hn::MulAdd(s4, series, hn::MulAdd(s2, splat(2.0F / 3), splat(2)));
}

/// For a normal x > 0.
HWY_INLINE Vector logarithm(Vector x) {
  const auto bits = hn::BitCast(Words(), x);
  const auto biased = hn::BitCast(hn::RebindToSigned<Floats>(), hn::ShiftRight<23>(bits));
  const Vector power = hn::BitCast(Floats(), hn::And(bits, word(0x7f800000)));
  return hn::MulAdd(hn::ConvertTo(Floats(), biased) - splat(127), splat(std::numbers::ln2_v<float>),
                    log_one_plus(x / power - splat(1)));
}

/// A vector of rows: a vector for each output, and one for each target column.
struct LossRows {
  float* outputs;
  std::size_t count;
  std::size_t stride;
  const float* targets;
  std::size_t target_stride;

  float* output(std::size_t index) const { return outputs + index * stride; }
  const float* target(std::size_t index) const { return targets + index * target_stride; }
};

// Each form returns `share × loss`, and replaces the outputs by its gradient. A lane whose share is
// 0 must give exactly 0, whatever it holds: padding relies on that.

struct BinaryLoss {
  static constexpr std::string_view kind = "binary";

  static HWY_INLINE Vector apply(const Objective&, const LossRows& rows, Vector share) {
    const auto unused = share == zero();
    const Vector z = load(rows.outputs);
    const Vector target = load(rows.targets);
    const Vector decay = exponential(minus_magnitude(z)).value();
    const Vector chance = hn::IfThenElse(z < zero(), decay, splat(1)) / (splat(1) + decay);
    store(hn::IfThenZeroElse(unused, (chance - target) * share), rows.outputs);
    const Vector margin = hn::NegMulAdd(z, target, hn::ZeroIfNegative(z));
    return hn::IfThenZeroElse(unused, (margin + log_one_plus(decay)) * share);
  }
};

struct Sloped {
  Vector loss;
  Vector slope;
};

/// A regression's form, from `Form::of(output, target, parameter)`.
template <typename Form>
struct RegressionLoss {
  static HWY_INLINE Vector apply(const Objective& objective, const LossRows& rows, Vector share) {
    const auto unused = share == zero();
    const Sloped result = Form::of(load(rows.outputs), load(rows.targets),
                                   splat(static_cast<float>(objective.parameter())));
    store(hn::IfThenZeroElse(unused, result.slope * share), rows.outputs);
    return hn::IfThenZeroElse(unused, result.loss * share);
  }

 private:
  RegressionLoss() = default;
  friend Form;
};

struct SquaredLoss : RegressionLoss<SquaredLoss> {
  static constexpr std::string_view kind = "squared";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector) {
    const Vector error = z - y;
    return {error * error, error + error};
  }
};

struct LogLoss : SquaredLoss {
  static constexpr std::string_view kind = "log";
};

struct AbsoluteLoss : RegressionLoss<AbsoluteLoss> {
  static constexpr std::string_view kind = "absolute";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector) {
    return {hn::Abs(z - y), hn::IfThenElse(z > y, splat(1), splat(-1))};
  }
};

struct HuberLoss : RegressionLoss<HuberLoss> {
  static constexpr std::string_view kind = "huber";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector threshold) {
    const Vector error = z - y;
    const Vector slope = hn::Min(threshold, hn::Max(hn::Neg(threshold), error));
    return {slope * (error + error - slope), slope + slope};
  }
};

struct QuantileLoss : RegressionLoss<QuantileLoss> {
  static constexpr std::string_view kind = "quantile";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector quantile) {
    const Vector slope = hn::IfThenElseZero(z > y, splat(1)) - quantile;
    return {slope * (z - y), slope};
  }
};

// The deviances bound their output as the objectives do, and keep a target's logarithm finite.
HWY_INLINE Vector bounded_output(Vector z) { return clamp_magnitude(z, 30); }
HWY_INLINE Vector log_of_target(Vector y) { return logarithm(hn::Max(y, splat(1e-30F))); }

struct PoissonLoss : RegressionLoss<PoissonLoss> {
  static constexpr std::string_view kind = "poisson";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector) {
    z = bounded_output(z);
    const Vector excess = exponential(z).value() - y;
    return {splat(2) * hn::MulAdd(y, log_of_target(y) - z, excess), excess + excess};
  }
};

struct GammaLoss : RegressionLoss<GammaLoss> {
  static constexpr std::string_view kind = "gamma";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector) {
    z = bounded_output(z);
    const Vector excess = hn::NegMulAdd(y, exponential(hn::Neg(z)).value(), splat(1));
    return {splat(2) * (z - log_of_target(y) - excess), excess + excess};
  }
};

struct TweedieLoss : RegressionLoss<TweedieLoss> {
  static constexpr std::string_view kind = "tweedie";

  static HWY_INLINE Sloped of(Vector z, Vector y, Vector power) {
    z = bounded_output(z);
    const Vector above = power - splat(1);
    const Vector below = splat(2) - power;
    const Vector rising = exponential(below * z).value();
    const Vector falling = y * exponential(hn::Neg(above) * z).value();
    const Vector least =
        hn::IfThenElseZero(y > zero(), exponential(below * log_of_target(y)).value());
    return {splat(2) * (falling / above + rising / below - least / (above * below)),
            splat(2) * (rising - falling)};
  }
};

struct SoftmaxLoss {
  static constexpr std::string_view kind = "softmax";

  static HWY_INLINE Vector apply(const Objective&, const LossRows& rows, Vector share) {
    const auto unused = share == zero();
    const Vector target = load(rows.targets);
    Vector largest = load(rows.outputs);
    for (std::size_t k = 1; k < rows.count; ++k) largest = hn::Max(largest, load(rows.output(k)));
    Vector sum = zero();
    Vector chosen = zero();
    for (std::size_t k = 0; k < rows.count; ++k) {
      const Vector shifted = load(rows.output(k)) - largest;
      chosen = hn::IfThenElse(target == splat(static_cast<float>(k)), shifted, chosen);
      const Vector odds = exponential(shifted).value();
      store(odds, rows.output(k));
      sum = sum + odds;
    }
    const Vector factor = share / sum;
    for (std::size_t k = 0; k < rows.count; ++k) {
      const Vector pull = hn::IfThenElseZero(target == splat(static_cast<float>(k)), share);
      const Vector gradient = hn::MulSub(load(rows.output(k)), factor, pull);
      store(hn::IfThenZeroElse(unused, gradient), rows.output(k));
    }
    return hn::IfThenZeroElse(unused, (logarithm(sum) - chosen) * share);
  }
};

/// Serves an objective that has no vector form, by its scalar one. `shares` become the losses.
inline HWY_NOINLINE void loss_by_lane(const Objective& objective, LossRows rows, float* shares) {
  std::vector<double> outputs(rows.count);
  std::vector<float> targets(objective.traits().target_columns);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const double share = shares[lane];
    if (share != 0) {
      for (std::size_t k = 0; k < rows.count; ++k) outputs[k] = rows.output(k)[lane];
      for (std::size_t k = 0; k < targets.size(); ++k) targets[k] = rows.target(k)[lane];
      shares[lane] = static_cast<float>(share * objective.loss(outputs, targets));
      objective.gradient(outputs, targets);
    }
    for (std::size_t k = 0; k < rows.count; ++k)
      rows.output(k)[lane] = share != 0 ? static_cast<float>(share * outputs[k]) : 0;
  }
}

/// Finds an objective's form once. The forms are inlined behind a branch that always goes the same
/// way, since a call through a pointer would spill the caller's vectors.
template <typename... Forms>
class LossAmong {
 public:
  explicit LossAmong(const Objective& objective) : objective_(objective) {
    for (const std::string_view kind : {Forms::kind...}) {
      if (kind == objective.traits().kind) break;
      ++form_;
    }
  }

  HWY_INLINE Vector operator()(const LossRows& rows, Vector share) const {
    Vector loss = share;
    std::size_t index = 0;
    const bool has_form =
        ((index++ == form_ && (loss = Forms::apply(objective_, rows, share), true)) || ...);
    if (has_form) return loss;
    float shares[lanes];
    store(share, shares);
    loss_by_lane(objective_, rows, shares);
    return load(shares);
  }

 private:
  const Objective& objective_;
  std::size_t form_ = 0;
};

using VectorLoss = LossAmong<BinaryLoss, SquaredLoss, SoftmaxLoss, LogLoss, AbsoluteLoss, HuberLoss,
                             QuantileLoss, PoissonLoss, GammaLoss, TweedieLoss>;

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
