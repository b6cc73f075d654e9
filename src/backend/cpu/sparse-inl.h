// Products that skip the zeros of their left operand. After a ReLU about half of all activations
// are zero, and so are their gradients. What remains is summed in the same order as in a dense
// product, so the choice between the two changes no result.

#include <array>
#include <bit>
#include <cstring>

#include "backend/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Each multiply-add loads its own operand, so a square of the right one, `mask_bits` deep and a
/// group wide, must stay in the first cache.
inline constexpr std::size_t mask_bits = 64;
/// The columns that are summed at once.
inline constexpr std::size_t group_vectors = lanes == 8 ? 8 : tile_vectors;
inline constexpr std::size_t group_width = group_vectors * lanes;

/// Whether a group has enough sums to hide their latency. With AVX-512 it has four, which suffice
/// on Zen 4, where such a vector takes both units. They would leave other processors half idle.
inline bool can_skip_zeros() {
#if HWY_ARCH_X86 && !defined(_MSC_VER)
  if constexpr (lanes == 16) return __builtin_cpu_is("amdfam19h") != 0;
#endif
  return lanes == 8;
}

using Mask = std::uint64_t;

/// Which elements of a matrix are not zero: a word for each row and each 64 columns.
struct Pattern {
  Mask* words;
  std::size_t stride;  ///< From one word of a row to its next.

  Mask* at(std::size_t row, std::size_t column) const {
    return words + column / mask_bits * stride + row;
  }

  /// Whether enough of this part is zero to pay for the extra loads.
  bool is_sparse(Range rows, Range columns) const {
    std::size_t set = 0;
    for (std::size_t column = columns.begin; column < columns.end; column += mask_bits) {
      for (std::size_t row = rows.begin; row < rows.end; ++row)
        set += hwy::PopCount(*at(row, column));
    }
    return 3 * set <= 2 * rows.size() * columns.size();
  }
};

/// Records where `rows` of `matrix` are not zero.
inline void mark_nonzeros(const float* buffer, Matrix matrix, Range rows, Pattern pattern) {
  for (std::size_t column = 0; column < matrix.columns; column += lanes) {
    const float* from = buffer + matrix.at(rows.begin, column);
    // Words are little-endian, and a vector's lanes fill whole bytes of them.
    auto* to =
        reinterpret_cast<std::uint8_t*>(pattern.at(rows.begin, column)) + column % mask_bits / 8;
    for (std::size_t left = rows.size(); left > 0;
         --left, from += panel_width, to += sizeof(Mask)) {
      hn::StoreMaskBits(Floats(), load(from) != zero(), to);
    }
  }
}

/// Bit c of word r becomes bit r of word c, by swapping ever smaller off-diagonal squares.
HWY_INLINE void transpose_bits(std::array<Mask, mask_bits>& words) {
  Mask low = 0xffffffff;
  SPRAT_UNROLL
  for (std::size_t half = mask_bits / 2; half > 0; half /= 2, low ^= low << half) {
    for (std::size_t square = 0; square < mask_bits; square += 2 * half) {
      for (std::size_t row = square; row < square + half; ++row) {
        const Mask swap = ((words[row] >> half) ^ words[row + half]) & low;
        words[row] ^= swap << half;
        words[row + half] ^= swap;
      }
    }
  }
}

/// At most `mask_bits` rows in one group of columns of a result: `c = bias + a × b`.
/// All three are matrices of panels, and `b` and `c` point into the group's first panel.
struct SparseProduct {
  const float* a;  ///< Untransposed, the start of a row; transposed, of a panel.
  std::size_t a_panel_stride;
  Pattern pattern;  ///< From the same element as `a`.
  const float* b;
  std::size_t b_panel_stride;
  std::size_t depth;
  float* c;
  std::size_t c_panel_stride;
  std::size_t rows;
  Finish finish = Finish::store;
  const float* bias = nullptr;
  float* slopes = nullptr;
};

/// One row's sums, shaped so that `finish_tile` sees each panel as a row.
using GroupSums = Vector[group_vectors / tile_vectors][tile_vectors];

/// Adds the products of up to `mask_bits` of depth. `a` and `b` point to the first of them.
template <bool transposed>
HWY_INLINE void add_nonzeros(Mask mask, const float* a, std::size_t a_panel_stride, const float* b,
                             std::size_t b_panel_stride, GroupSums& sums) {
  for (; mask != 0; mask &= mask - 1) {
    const std::size_t k = hwy::Num0BitsBelowLS1Bit_Nonzero64(mask);
    const Vector left = splat(transposed ? a[k * panel_width]
                                         : a[k + k / panel_width * (a_panel_stride - panel_width)]);
    const float* right = b + k * panel_width;
    SPRAT_UNROLL
    for (std::size_t v = 0; v < group_vectors; ++v) {
      Vector& sum = sums[v / tile_vectors][v % tile_vectors];
      sum = hn::MulAdd(
          left, load(right + v / tile_vectors * b_panel_stride + v % tile_vectors * lanes), sum);
    }
  }
}

template <bool transposed>
HWY_NOINLINE void multiply_sparse(SparseProduct product) {
  alignas(64) float partial[mask_bits][group_width];
  alignas(64) float start[group_width] = {};
  if (product.bias != nullptr) std::memcpy(start, product.bias, sizeof start);

  for (std::size_t done = 0; done < product.depth; done += mask_bits) {
    std::array<Mask, mask_bits> columns;
    const Mask* masks = product.pattern.at(0, done);
    if constexpr (transposed) {
      const Mask* rows = product.pattern.at(done, 0);
      for (std::size_t k = 0; k < mask_bits; ++k)
        columns[k] = done + k < product.depth ? rows[k] : 0;
      transpose_bits(columns);
      masks = columns.data();
    }

    for (std::size_t row = 0; row < product.rows; ++row) {
      GroupSums sums;
      const float* from = done == 0 ? start : partial[row];
      SPRAT_UNROLL
      for (std::size_t v = 0; v < group_vectors; ++v)
        sums[v / tile_vectors][v % tile_vectors] = load(from + v * lanes);
      const float* a =
          transposed ? product.a + row / panel_width * product.a_panel_stride + row % panel_width +
                           done * panel_width
                     : product.a + done / panel_width * product.a_panel_stride + row * panel_width;
      add_nonzeros<transposed>(masks[row], a, product.a_panel_stride,
                               product.b + done * panel_width, product.b_panel_stride, sums);

      float* c = product.c + row * panel_width;
      if (done + mask_bits < product.depth) {
        finish_tile<Finish::store>(sums, partial[row], nullptr, panel_width);
      } else if (transposed || product.finish == Finish::store) {
        finish_tile<Finish::store>(sums, c, nullptr, product.c_panel_stride);
      } else if (product.finish == Finish::multiply) {
        finish_tile<Finish::multiply>(sums, c, nullptr, product.c_panel_stride);
      } else {
        finish_tile<Finish::relu>(sums, c, product.slopes + row * panel_width,
                                  product.c_panel_stride);
      }
    }
  }
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
