// Functions that keep their relative accuracy, to a few ulps, over all floats, denormals included.
// The fused engines have quicker ones, for the ranges that they need. A NaN that goes in comes out.
#if defined(SPRAT_CPU_GENERAL_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_GENERAL_MATH_INL_H
#undef SPRAT_CPU_GENERAL_MATH_INL_H
#else
#define SPRAT_CPU_GENERAL_MATH_INL_H
#endif

#include <limits>
#include <numbers>

#include "backend/cpu/general/panel-inl.h"
#include "backend/cpu/loss-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

// Both keep a NaN in `x`.
HWY_INLINE Vector at_least(Vector x, Vector low) { return hn::IfThenElse(x < low, low, x); }
HWY_INLINE Vector at_most(Vector x, Vector high) { return hn::IfThenElse(x > high, high, x); }

/// ln 2 in two parts, the first so short that its product with an exponent is exact.
inline constexpr float ln2_high = 0.693359375F;
inline constexpr float ln2_low = -2.12194440e-4F;

/// exp(x + extra) = 2^whole × (1 + rest).
struct Reduced {
  Vector whole;
  Vector rest;
};

HWY_INLINE Reduced reduce(Vector x, Vector extra) {
  const Vector whole =
      hn::MulAdd(x + extra, splat(std::numbers::log2e_v<float>), splat(rounder)) - splat(rounder);
  const Vector r =
      hn::NegMulAdd(whole, splat(ln2_high), x) + hn::NegMulAdd(whole, splat(ln2_low), extra);
  // Taylor's series to the seventh power. |r| <= 0.35.
  const Vector r2 = r * r;
  const Vector low = hn::MulAdd(r, splat(1.0F / 6), splat(0.5F));
  const Vector middle = hn::MulAdd(r, splat(1.0F / 120), splat(1.0F / 24));
  const Vector high = hn::MulAdd(r, splat(1.0F / 5040), splat(1.0F / 720));
  return {whole, hn::MulAdd(r2, hn::MulAdd(r2, hn::MulAdd(r2, high, middle), low), r)};
}

/// The power of two is applied in halves, so that the result overflows or fades as it should.
HWY_INLINE Vector expand(const Reduced& reduced) {
  const Vector half = hn::MulAdd(reduced.whole, splat(0.5F), splat(rounder));
  const Vector power = power_of_two(half);
  const Vector other_half = reduced.whole - (half - splat(rounder)) + splat(rounder);
  return hn::MulAdd(power, reduced.rest, power) * power_of_two(other_half);
}

/// Adding -0 changes no float, so the compiler drops it.
HWY_INLINE Vector nothing() { return splat(-0.0F); }

HWY_INLINE Vector exp(Vector x) { return expand(reduce(clamp_magnitude(x, 105), nothing())); }

HWY_INLINE Vector exp_minus_one(Vector x) {
  const Reduced reduced = reduce(at_most(at_least(x, splat(-20)), splat(88.9F)), nothing());
  const Vector half_power = power_of_two(reduced.whole + splat(rounder - 1));
  return hn::MulAdd(half_power, reduced.rest, half_power - splat(0.5F)) * splat(2);
}

HWY_INLINE Vector log(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  const auto denormal = x < splat(std::numeric_limits<float>::min());
  const auto bits = hn::BitCast(integers, hn::IfThenElse(denormal, x * splat(0x1p23F), x));
  // x = 2^exponent × mantissa, with the mantissa within a factor of √2 of 1.
  const auto root_of_half = hn::BitCast(integers, splat(std::numbers::sqrt2_v<float> / 2));
  const auto exponent = hn::ShiftRight<23>(bits - root_of_half);
  const Vector mantissa = hn::BitCast(Floats(), bits - hn::ShiftLeft<23>(exponent));
  const Vector whole = hn::ConvertTo(Floats(), exponent) - hn::IfThenElseZero(denormal, splat(23));
  const Vector usual = hn::MulAdd(
      whole, splat(ln2_high), hn::MulAdd(whole, splat(ln2_low), log_one_plus(mantissa - splat(1))));
  const Vector below =
      hn::IfThenElse(x == zero(), splat(-infinity), splat(std::numeric_limits<float>::quiet_NaN()));
  return hn::IfThenElse(x > zero(), hn::IfThenElse(x < splat(infinity), usual, x), below);
}

/// log(1 - x), for x in [0, 1].
HWY_INLINE Vector log_one_minus(Vector x) {
  // What the subtraction rounds away is put back by the logarithm's slope. From 1/2 on it is exact.
  const Vector rest = splat(1) - x;
  return log(rest) + (splat(1) - rest - x) / at_least(rest, splat(0.5F));
}

/// 1 + exp(-x). Past 30 the term is lost anyway, and far past it would be a slow denormal.
HWY_INLINE Vector sigmoid_divisor(Vector x) {
  return splat(1) + exp(hn::Neg(at_most(x, splat(30))));
}
HWY_INLINE Vector logistic(Vector x) { return splat(1) / sigmoid_divisor(x); }

/// The sigmoid and its slope, without cancellation on either side.
HWY_INLINE Activated logistic_with_slope(Vector x) {
  const Vector decay = exp(minus_magnitude(x));
  const Vector larger = splat(1) / (splat(1) + decay);
  const Vector smaller = decay * larger;
  return {hn::IfThenElse(x < zero(), smaller, larger), smaller * larger};
}

HWY_INLINE Vector tanh(Vector x) {
  const Vector drop = exp_minus_one(minus_magnitude(x + x));
  return hn::CopySign(drop / (drop + splat(2)), x);
}

/// The normal distribution's cumulative probability, and its density.
HWY_INLINE Activated normal(Vector x) {
  const Vector size = at_most(hn::Abs(x), splat(15));
  // A rounded square would cost the far tail a hundred ulps. That of half the digits is exact.
  const Vector head = hn::And(size, hn::BitCast(Floats(), word(0xfffff000)));
  const Vector bell =
      expand(reduce(head * head * splat(-0.5F), (head - size) * (head + size) * splat(0.5F)));
  // The tail is bell × t × a polynomial in t - 1/2, fitted on [0, 15] to within 3e-8 of its value.
  constexpr float coefficients[] = {0.0109072113F, -0.0501913801F, -0.0561147891F,
                                    0.0601870902F, 0.241611063F,   0.37304759F,
                                    0.387136966F,  0.303948283F,   0.188821286F};
  const Vector t = splat(1) / hn::MulAdd(size, splat(0.25F), splat(1));
  Vector series = splat(0.0174865928F);
  SPRAT_UNROLL
  for (const float next : coefficients) series = hn::MulAdd(series, t - splat(0.5F), splat(next));
  const Vector tail = bell * (t * series);
  return {hn::IfThenElse(x < zero(), tail, splat(1) - tail), bell * splat(0.3989422804F)};
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
