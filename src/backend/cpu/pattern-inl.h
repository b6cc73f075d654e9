// Which elements of a matrix are not zero. After a ReLU about half of all activations are zero, and
// so are their gradients.
#if defined(SPRAT_CPU_PATTERN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_PATTERN_INL_H
#undef SPRAT_CPU_PATTERN_INL_H
#else
#define SPRAT_CPU_PATTERN_INL_H
#endif

#include <array>

#include "backend/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

using Mask = std::uint64_t;
inline constexpr std::size_t mask_bits = 64;

/// A word for each row and each 64 columns.
struct Pattern {
  Mask* words = nullptr;   ///< Null if nothing is known.
  std::size_t stride = 0;  ///< From one word of a row to its next.

  Mask* at(std::size_t row, std::size_t column) const {
    return words + column / mask_bits * stride + row;
  }
  /// `column` starts a word.
  Pattern from(std::size_t row, std::size_t column) const {
    return words != nullptr ? Pattern{at(row, column), stride} : Pattern();
  }

  /// Whether enough of this part is zero to pay for skipping it.
  bool is_sparse(std::size_t rows, std::size_t columns) const {
    if (words == nullptr) return false;
    std::size_t set = 0;
    for (std::size_t column = 0; column < columns; column += mask_bits) {
      for (std::size_t row = 0; row < rows; ++row) set += hwy::PopCount(*at(row, column));
    }
    return 3 * set <= 2 * rows * columns;
  }
};

/// The padding of `matrix` must be zero.
inline void mark_nonzeros(ConstPanels matrix, std::size_t rows, std::size_t columns,
                          Pattern pattern) {
  for (std::size_t column = 0; column < columns; column += lanes) {
    const float* from = matrix.at(0, column);
    Mask* word = pattern.at(0, column);
    const std::size_t bit = column % mask_bits;
    for (const Mask* end = word + rows; word < end; ++word, from += panel_width) {
      if constexpr (lanes >= 8) {
        // Words are little-endian, and the lanes fill whole bytes of them.
        hn::StoreMaskBits(Floats(), load(from) != zero(),
                          reinterpret_cast<std::uint8_t*>(word) + bit / 8);
      } else {
        std::uint8_t bits[sizeof(Mask)];
        hn::StoreMaskBits(Floats(), load(from) != zero(), bits);
        *word = (bit == 0 ? 0 : *word) | Mask{bits[0]} << bit;
      }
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

/// `columns` is rounded up to whole words.
inline void transpose(Pattern from, std::size_t rows, std::size_t columns, Pattern to) {
  for (std::size_t row = 0; row < rows; row += mask_bits) {
    for (std::size_t column = 0; column < columns; column += mask_bits) {
      const Mask* words = from.at(row, column);
      std::array<Mask, mask_bits> square;
      for (std::size_t r = 0; r < mask_bits; ++r) square[r] = r < rows - row ? words[r] : 0;
      transpose_bits(square);
      std::copy(square.begin(), square.end(), to.at(column, row));
    }
  }
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
