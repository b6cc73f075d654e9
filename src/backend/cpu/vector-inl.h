// Vectors of floats, and moves across their lanes.
#if defined(SPRAT_CPU_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_VECTOR_INL_H
#undef SPRAT_CPU_VECTOR_INL_H
#else
#define SPRAT_CPU_VECTOR_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#if HWY_COMPILER_MSVC
#define SPRAT_UNROLL
#elif !defined(SPRAT_UNROLL)
#define SPRAT_UNROLL _Pragma("GCC unroll 32")
#endif

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;

inline constexpr std::size_t lanes = hn::MaxLanes(Floats());
inline constexpr bool has_32_registers = lanes == 16 || HWY_ARCH_ARM_A64;

HWY_INLINE Vector zero() { return hn::Zero(Floats()); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats(), to); }
HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats(), value)); }

/// Into the second cache, where the compiler has a word for that.
HWY_INLINE void prefetch(const float* address) {
#if HWY_COMPILER_MSVC
  hwy::Prefetch(address);
#else
  __builtin_prefetch(address, 0, 2);
#endif
}

/// Takes a line that is about to be written out of the other cores' caches.
HWY_INLINE void prefetch_to_write(const float* address) {
#if HWY_COMPILER_MSVC
  hwy::Prefetch(address);
#elif HWY_ARCH_X86
  asm("prefetchw %a0"
      :
      : "p"(address));  // The builtin needs a feature that Highway's targets lack.
#else
  __builtin_prefetch(address, 1);
#endif
}

// The even, or the odd, lanes of `low` followed by those of `high`.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Vector evens(Vector low, Vector /*high*/) { return low; }
HWY_INLINE Vector odds(Vector /*low*/, Vector high) { return high; }
#else
HWY_INLINE Vector evens(Vector low, Vector high) { return hn::ConcatEven(Floats(), high, low); }
HWY_INLINE Vector odds(Vector low, Vector high) { return hn::ConcatOdd(Floats(), high, low); }
#endif

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// Moves within groups of four lanes are quicker than those across them, which are left to the end.

HWY_INLINE Vector zip_low(Vector a, Vector b) { return hn::InterleaveLower(Floats(), a, b); }
HWY_INLINE Vector zip_high(Vector a, Vector b) { return hn::InterleaveUpper(Floats(), a, b); }
HWY_INLINE Vector zip_sum(Vector a, Vector b) { return zip_low(a, b) + zip_high(a, b); }

/// Lane i of each group is the sum of that group of `v[i]`.
HWY_INLINE Vector sum_groups(const Vector* v) {
  return zip_sum(zip_sum(v[0], v[2]), zip_sum(v[1], v[3]));
}
#endif

/// Lane i of the result is the sum of the lanes of `v[i]`. It may overwrite `v`.
HWY_INLINE Vector sum_each(Vector (&v)[lanes]) {
#if HWY_TARGET == HWY_AVX2
  const Vector first = sum_groups(v);
  const Vector second = sum_groups(v + 4);
  return hn::ConcatUpperLower(Floats(), second, first) +
         hn::ConcatLowerUpper(Floats(), second, first);
#elif HWY_TARGET == HWY_AVX3
  Vector sums[4] = {sum_groups(v), sum_groups(v + 4), sum_groups(v + 8), sum_groups(v + 12)};
  SPRAT_UNROLL
  for (std::size_t at = 0; at < 3; ++at) {
    const __m512 low = sums[2 * at % 4].raw;
    const __m512 high = sums[(2 * at + 1) % 4].raw;
    sums[at % 2] = Vector{_mm512_maskz_shuffle_f32x4(0xffff, low, high, 0x88)} +
                   Vector{_mm512_maskz_shuffle_f32x4(0xffff, low, high, 0xdd)};
  }
  return sums[0];
#else
  SPRAT_UNROLL
  for (std::size_t pairs = lanes / 2; pairs > 0; pairs /= 2) {
    SPRAT_UNROLL
    for (std::size_t i = 0; i < pairs; ++i) {
      v[i] = evens(v[2 * i], v[2 * i + 1]) + odds(v[2 * i], v[2 * i + 1]);
    }
  }
  return v[0];
#endif
}

#if HWY_TARGET == HWY_AVX2
HWY_INLINE void load_transposed(const float* const (&rows)[lanes], std::size_t column,
                                Vector (&columns)[lanes]) {
  const hn::Half<Floats> half;
  SPRAT_UNROLL
  for (std::size_t at = 0; at < lanes; at += 4) {
    Vector v[4];
    SPRAT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      v[i] = hn::Combine(Floats(), hn::LoadU(half, rows[i + 4] + column + at),
                         hn::LoadU(half, rows[i] + column + at));
    }
    columns[at] = zip_low(zip_low(v[0], v[2]), zip_low(v[1], v[3]));
    columns[at + 1] = zip_high(zip_low(v[0], v[2]), zip_low(v[1], v[3]));
    columns[at + 2] = zip_low(zip_high(v[0], v[2]), zip_high(v[1], v[3]));
    columns[at + 3] = zip_high(zip_high(v[0], v[2]), zip_high(v[1], v[3]));
  }
}
#else
/// Takes the vectors as one row-major matrix of `count` columns, and gives each vector a column.
template <std::size_t count>
HWY_INLINE void unweave(Vector (&v)[count]) {
  // Each round rotates the bits of an element's index by one, until row and column have swapped.
  SPRAT_UNROLL
  for (std::size_t round = 1; round < count; round *= 2) {
    Vector next[count];
    SPRAT_UNROLL
    for (std::size_t i = 0; 2 * i < count; ++i) {
      next[i] = evens(v[2 * i], v[(2 * i + 1) % count]);
      next[i + count / 2] = odds(v[2 * i], v[(2 * i + 1) % count]);
    }
    SPRAT_UNROLL
    for (std::size_t i = 0; i < count; ++i) v[i] = next[i];
  }
}

/// Lane r of `columns[c]` becomes `rows[r][column + c]`.
HWY_INLINE void load_transposed(const float* const (&rows)[lanes], std::size_t column,
                                Vector (&columns)[lanes]) {
  SPRAT_UNROLL
  for (std::size_t i = 0; i < lanes; ++i) columns[i] = load(rows[i] + column);
  unweave(columns);
}
#endif

/// A rectangle of floats whose rows are whole vectors.
struct Block {
  std::size_t rows;
  std::size_t width;
  std::size_t stride;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
