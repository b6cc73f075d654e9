// Activations with their slopes, and dropout. A NaN that goes in comes out.
#if defined(SPRAT_CPU_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_ACTIVATION_INL_H
#undef SPRAT_CPU_ACTIVATION_INL_H
#else
#define SPRAT_CPU_ACTIVATION_INL_H
#endif

#include <numbers>

#include "backend/cpu/vector-inl.h"
#include "model/layers.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Adding this rounds to a whole number n, and leaves the exponent of 2^n in the low bits.
inline constexpr float rounder = 0x1.8p23F + 127;

HWY_INLINE Vector power_of_two(Vector rounded) {
  return hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Words(), rounded)));
}

/// exp(x) = power × (1 + rest).
struct Exponential {
  Vector power;
  Vector rest;

  HWY_INLINE Vector value() const { return hn::MulAdd(power, rest, power); }
  /// exp(x) - 1, without cancellation near 0.
  HWY_INLINE Vector minus_one() const { return hn::MulAdd(power, rest, power - splat(1)); }
};

/// For x <= 87. Below -87.4 the result is 0.
HWY_INLINE Exponential exponential(Vector x) {
  x = hn::IfThenElse(x < splat(-88), splat(-88), x);
  const Vector rounded = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), splat(rounder));
  const Vector whole = rounded - splat(rounder);
  // ln 2 in two parts, the first so short that its product is exact.
  const Vector r =
      hn::NegMulAdd(whole, splat(-2.12194440e-4F), hn::NegMulAdd(whole, splat(0.693359375F), x));
  // Taylor's series to the sixth power, in pairs for a short chain. |r| <= 0.35.
  const Vector r2 = r * r;
  const Vector low = hn::MulAdd(r, splat(1.0F / 6), splat(0.5F));
  const Vector high =
      hn::MulAdd(r2, splat(1.0F / 720), hn::MulAdd(r, splat(1.0F / 120), splat(1.0F / 24)));
  return {power_of_two(rounded), hn::MulAdd(r2, hn::MulAdd(r2, high, low), r)};
}

HWY_INLINE Vector minus_magnitude(Vector x) { return hn::Or(x, splat(-0.0F)); }

struct Activated {
  Vector value;
  Vector slope;
};

/// Keeps a NaN. On x86 the plain instructions do, if it is their second operand.
HWY_INLINE Vector clamp_magnitude(Vector x, float limit) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  return hn::Min(splat(limit), hn::Max(splat(-limit), x));
#else
  return hn::IfThenElse(hn::Abs(x) > splat(limit), hn::CopySign(splat(limit), x), x);
#endif
}

/// 1 / (1 + 2^(-z / ln 2)), within 2e-7. It is a third of a tiny network's step, so it has its
/// own exponential, shorter than the one above.
HWY_INLINE Vector sigmoid(Vector z) {
#if HWY_TARGET == HWY_AVX3
  // One instruction takes the fraction, and another scales by 2 to the whole part, and saturates.
  const __m512 power = (z * splat(-std::numbers::log2e_v<float>)).raw;
  const Vector rest{_mm512_reduce_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  // The minimax polynomial for 2^rest on [0, 1].
  Vector series = hn::MulAdd(rest, splat(0.0018671305F), splat(0.00901702941F));
  series = hn::MulAdd(rest, series, splat(0.0557999138F));
  series = hn::MulAdd(rest, series, splat(0.24016445F));
  series = hn::MulAdd(rest, series, splat(0.693151312F));
  series = hn::MulAdd(rest, series, splat(1));
  return splat(1) / (splat(1) + Vector{_mm512_maskz_scalef_ps(0xffff, series.raw, power)});
#else
  z = clamp_magnitude(z, 87);
  const Vector slope = splat(-std::numbers::log2e_v<float>);
  const Vector rounded = hn::MulAdd(z, slope, splat(rounder));
  const Vector rest = hn::MulAdd(z, slope, splat(rounder) - rounded);
  // The minimax polynomial for 2^rest on [-1/2, 1/2].
  Vector series = hn::MulAdd(rest, splat(0.00132647272F), splat(0.00967151281F));
  series = hn::MulAdd(rest, series, splat(0.0555073374F));
  series = hn::MulAdd(rest, series, splat(0.240222421F));
  series = hn::MulAdd(rest, series, splat(0.693146978F));
  series = hn::MulAdd(rest, series, splat(1));
  return splat(1) / hn::MulAdd(power_of_two(rounded), series, splat(1));
#endif
}

template <Activation kind>
HWY_INLINE Activated activate(Vector z) {
  if constexpr (kind == Activation::relu) {
    const auto off = z <= zero();
    return {hn::IfThenZeroElse(off, z), hn::IfThenZeroElse(off, splat(1))};
  } else if constexpr (kind == Activation::sigmoid) {
    const Vector value = sigmoid(z);
    return {value, hn::NegMulAdd(value, value, value)};
  } else if constexpr (kind == Activation::silu) {
    const Vector gate = sigmoid(z);
    const Vector value = z * gate;
    return {value, hn::MulAdd(value, splat(1) - gate, gate)};
  } else if constexpr (kind == Activation::tanh) {
    const Vector drop = exponential(minus_magnitude(z + z)).minus_one();
    const Vector value = hn::CopySign(drop / (drop + splat(2)), z);
    return {value, hn::NegMulAdd(value, value, splat(1))};
  } else if constexpr (kind == Activation::gelu) {
    // The normal distribution's tail by Abramowitz and Stegun, formula 26.2.17: within 7.5e-8.
    const Vector density = exponential(z * z * splat(-0.5F)).value() * splat(0.3989422804F);
    const Vector t = splat(1) / hn::MulAdd(hn::Abs(z), splat(0.2316419F), splat(1));
    Vector series = hn::MulAdd(t, splat(1.330274429F), splat(-1.821255978F));
    series = hn::MulAdd(t, series, splat(1.781477937F));
    series = hn::MulAdd(t, series, splat(-0.356563782F));
    series = hn::MulAdd(t, series, splat(0.319381530F));
    const Vector tail = density * t * series;
    const Vector below = hn::IfThenElse(z < zero(), tail, splat(1) - tail);
    return {z * below, hn::MulAdd(z, density, below)};
  } else if constexpr (kind == Activation::selu) {
    const Vector scale = splat(1.05070098736F);
    const Vector floor = splat(1.75809934085F);
    const Exponential decay = exponential(minus_magnitude(z));
    return {hn::IfThenElse(z > zero(), scale * z, floor * decay.minus_one()),
            hn::IfThenElse(z > zero(), scale, floor * decay.value())};
  } else {
    return {z, splat(1)};
  }
}

/// Several vectors side by side: one's chain is longer than the processor looks ahead.
template <Activation kind, std::size_t vectors = 4>
HWY_INLINE void activate_run(float* values, float* slopes, std::size_t count) {
  for (; count >= vectors * lanes; count -= vectors * lanes) {
    Activated results[vectors] = {};  // An implicit constructor would lack the target's attributes.
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) results[v] = activate<kind>(load(values + v * lanes));
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v, values += lanes, slopes += lanes) {
      store(results[v].value, values);
      store(results[v].slope, slopes);
    }
  }
  if constexpr (vectors > 1) activate_run<kind, 1>(values, slopes, count);
}

template <Activation kind>
void activate_block(float* values, float* slopes, const Block& block) {
  if (block.width == block.stride)
    return activate_run<kind>(values, slopes, block.rows * block.width);
  for (std::size_t row = 0; row < block.rows; ++row) {
    activate_run<kind>(values + row * block.stride, slopes + row * block.stride, block.width);
  }
}

/// Replaces `values` by their activations, and writes the slopes there.
inline void activate_block(Activation kind, float* values, float* slopes, const Block& block) {
  switch (kind) {
    case Activation::sigmoid: return activate_block<Activation::sigmoid>(values, slopes, block);
    case Activation::tanh: return activate_block<Activation::tanh>(values, slopes, block);
    case Activation::relu: return activate_block<Activation::relu>(values, slopes, block);
    case Activation::silu: return activate_block<Activation::silu>(values, slopes, block);
    case Activation::gelu: return activate_block<Activation::gelu>(values, slopes, block);
    case Activation::selu: return activate_block<Activation::selu>(values, slopes, block);
    case Activation::identity: return activate_block<Activation::identity>(values, slopes, block);
  }
}

/// The mask's index of a block's element (row, column) is `first + row × down + column × across`.
struct MaskIndex {
  std::size_t first;
  std::size_t down;
  std::size_t across;
};

HWY_INLINE hn::Vec<Words> word(std::size_t value) {
  return hn::Set(Words(), static_cast<std::uint32_t>(value));
}

/// `DropoutMask::drops`, a vector at a time: 0 or the gain. `position` is the index plus the key.
HWY_INLINE Vector dropout_factors(const DropoutMask& mask, hn::Vec<Words> position) {
  const hn::RebindToSigned<Floats> integers;
  const auto threshold = hn::Set(integers, static_cast<std::int32_t>(mask.threshold));
  auto bits = position * word(hash_first_factor);
  bits = hn::Xor(bits, hn::ShiftRight<15>(bits)) * word(hash_second_factor);
  const auto dropped = hn::BitCast(integers, hn::ShiftRight<8>(bits)) < threshold;
  return hn::IfThenZeroElse(hn::RebindMask(Floats(), dropped),
                            splat(static_cast<float>(mask.gain)));
}

/// `slopes` may be null.
inline void drop_block(DropoutMask mask, MaskIndex index, float* values, float* slopes,
                       Block block) {
  auto row_start = hn::Iota(Words(), 0) * word(index.across) + word(index.first + mask.key);
  for (std::size_t row = 0; row < block.rows; ++row, row_start = row_start + word(index.down)) {
    auto position = row_start;
    for (std::size_t at = row * block.stride; at < row * block.stride + block.width; at += lanes) {
      const Vector factor = dropout_factors(mask, position);
      store(load(values + at) * factor, values + at);
      if (slopes != nullptr) store(load(slopes + at) * factor, slopes + at);
      position = position + word(lanes * index.across);
    }
  }
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
