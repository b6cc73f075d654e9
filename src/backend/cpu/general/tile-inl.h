// A product whose left factor is read where it lies, an element at a time, by any strides.
#if defined(SPRAT_CPU_GENERAL_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_GENERAL_TILE_INL_H
#undef SPRAT_CPU_GENERAL_TILE_INL_H
#else
#define SPRAT_CPU_GENERAL_TILE_INL_H
#endif

#include "backend/cpu/general/panel-inl.h"
#include "backend/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

/// The rows that pass each strip of the right factor together, when a tile is narrower than that.
inline constexpr std::size_t block_rows = 8 * tile_rows;

/// c = a × b, where the rows of `b` and `c` are whole vectors.
struct Multiplication {
  const float* a;
  std::size_t a_down;    ///< From one of its rows to the next.
  std::size_t a_across;  ///< From one of its columns to the next.
  const float* b;
  std::size_t b_down;
  float* c;
  std::size_t c_down;
  std::size_t rows;
  std::size_t depth;
  std::size_t width;

  // These are applied in their order.
  const float* bias = nullptr;  ///< For each row.
  bool accumulate = false;
  bool relu = false;
  const float* gate = nullptr;  ///< Laid out as `c`, which becomes 0 where this is not above 0.

  /// The columns of `a` come in runs of this length, each this far from the last.
  std::size_t a_run = ~std::size_t{0};
  std::size_t a_jump = 0;
};

template <std::size_t rows, std::size_t vectors, typename Change>
HWY_INLINE void change_each(Vector (&sums)[rows][vectors], std::size_t down, const Change& change) {
  SPRAT_UNROLL
  for (std::size_t r = 0; r < rows; ++r) {
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) sums[r][v] = change(sums[r][v], r * down + v * lanes);
  }
}

/// Every element is summed in order of depth, so neither the tiling nor the division among threads
/// changes a bit of the result.
template <std::size_t rows, std::size_t vectors>
HWY_NOINLINE void multiply_tiles(const Multiplication& m, Range range, std::size_t column) {
  const std::size_t a_down = m.a_down;
  const std::size_t a_across = m.a_across;
  const std::size_t b_down = m.b_down;
  const std::size_t c_down = m.c_down;
  // What the next tiles will need of `a`: further along its lines, or the rows below.
  const std::size_t ahead = a_down == 1 ? 2 * line_floats : rows * a_down;
  const std::size_t ahead_across = a_down == 1 ? a_across : rows;
  for (std::size_t first = range.begin; first < range.end; first += rows) {
    Vector sums[rows][vectors];
    SPRAT_UNROLL
    for (std::size_t r = 0; r < rows; ++r) {
      const Vector start = m.bias != nullptr ? splat(m.bias[first + r]) : zero();
      SPRAT_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) sums[r][v] = start;
    }

    const float* b = m.b + column;
    const float* run = m.a + first * a_down;
    for (std::size_t left = m.depth; left > 0; run += m.a_jump) {
      std::size_t count = std::min(left, m.a_run);
      left -= count;
      const float* next = run + ahead;
      for (const float* a = run; count > 0; --count, a += a_across, b += b_down) {
        prefetch(next);
        next += ahead_across;
        add_outer_product(a, a_down, b, sums);
      }
    }

    float* c = m.c + first * c_down + column;
    if (m.accumulate) {
      change_each(sums, c_down,
                  [c](Vector sum, std::size_t at) SPRAT_LAMBDA { return sum + load(c + at); });
    }
    if (m.relu) {
      change_each(sums, c_down, [](Vector sum, std::size_t /*at*/) SPRAT_LAMBDA {
        return activate<Activation::relu>(sum).value;
      });
    } else if (m.gate != nullptr) {
      const float* gate = m.gate + first * c_down + column;
      change_each(sums, c_down, [gate](Vector sum, std::size_t at) SPRAT_LAMBDA {
        return hn::IfThenZeroElse(load(gate + at) <= zero(), sum);
      });
    }
    finish_tile<Finish::store>(sums, c, c_down);
  }
}

/// Picks the kernel for `height` rows to a tile and the width from `column` on.
template <std::size_t rows = tile_rows, std::size_t vectors = tile_vectors>
HWY_INLINE void multiply_rows(const Multiplication& m, std::size_t height, Range range,
                              std::size_t column) {
  if constexpr (vectors > 1) {
    if (m.width - column < vectors * lanes)
      return multiply_rows<rows, vectors - 1>(m, height, range, column);
  }
  if constexpr (rows > 1) {
    if (height < rows) return multiply_rows<rows - 1, vectors>(m, height, range, column);
  }
  multiply_tiles<rows, vectors>(m, range, column);
}

inline HWY_NOINLINE void multiply(const Multiplication& m) {
  // A wide result is written a few rows at a time, so that the processor can follow them all.
  const std::size_t block = m.width > panel_rows ? tile_rows : block_rows;
  for (std::size_t first = 0; first < m.rows; first += block) {
    const auto tiling = even_tiles(std::min(block, m.rows - first));
    for (std::size_t column = 0; column < m.width; column += panel_width) {
      for (const Tiles& tiles : tiling) {
        if (tiles.rows.empty()) continue;
        multiply_rows(m, tiles.height, {first + tiles.rows.begin, first + tiles.rows.end}, column);
      }
    }
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
