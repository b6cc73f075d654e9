// Products whose left factor has rank one, but for its zeros: a[r][k] is u[r] × v[k] or 0. Such is
// the gradient of a ReLU layer that feeds a single output. A row of the result is then u[r] times
// the sum of a subset of the rows v[k] × b[k]. By the method of the Four Russians, the 16 subsets
// of every four rows are summed beforehand, and one addition takes the place of four multiply-adds.

#include <bit>

#include "backend/cpu/pattern-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// `c = a × b`. The padding of `b` must be finite, and that of `c` is written.
struct SubsetProduct {
  Pattern pattern;  ///< Of `a`.
  ConstPanels u;    ///< One row, as is `v`.
  ConstPanels v;
  ConstPanels b;
  Panels c;
  Range rows;  ///< Of `a` and `c`.
  std::size_t depth;
  std::size_t columns;
  Epilogue epilogue;  ///< With no bias, and not `Finish::multiply`.
};

inline constexpr std::size_t subset_bits = 4;
inline constexpr std::size_t subsets = 1 << subset_bits;
/// The columns that are summed at once. Their table for a word of depth just suits the first cache.
inline constexpr std::size_t subset_vectors = 2;
inline constexpr std::size_t subset_width = subset_vectors * lanes;

/// The sums of the subsets of rows `first` to `first + 3` of `b`, of which there are `count`.
HWY_INLINE void sum_subsets(const float* b, ConstPanels v, std::size_t first, std::size_t count,
                            float (&table)[subsets][subset_width]) {
  Vector sums[subsets][subset_vectors];
  SPRAT_UNROLL
  for (Vector& sum : sums[0]) sum = zero();
  SPRAT_UNROLL
  for (std::size_t bit = 0; bit < subset_bits; ++bit) {
    // No mask names a row past the last, so any will do in its place.
    const std::size_t k = std::min(first + bit, count - 1);
    const Vector factor = splat(v.data[k + k / panel_width * (v.stride - panel_width)]);
    const std::size_t known = std::size_t{1} << bit;
    SPRAT_UNROLL
    for (std::size_t i = 0; i < subset_vectors; ++i) {
      const Vector row = load(b + k * panel_width + i * lanes);
      SPRAT_UNROLL
      for (std::size_t subset = 0; subset < known; ++subset) {
        sums[known + subset][i] = hn::MulAdd(factor, row, sums[subset][i]);
        store(sums[known + subset][i], table[known + subset] + i * lanes);
      }
    }
  }
}

/// Adds `depth` of the products from `done` on, or as many as are left, to a strip of `c`.
template <std::size_t depth = mask_bits>
HWY_NOINLINE void add_subsets(const SubsetProduct& product, std::size_t done, std::size_t column) {
  constexpr std::size_t groups = depth / subset_bits;
  const std::size_t count = std::min(depth, product.depth - done);
  if constexpr (depth > 16) {
    if (count <= depth - 16) return add_subsets<depth - 16>(product, done, column);
  }
  alignas(64) float table[groups][subsets][subset_width];
  const float* b = product.b.at(done, column);
  const ConstPanels v = product.v.from(0, done);
  for (std::size_t group = 0; group < groups; ++group) {
    std::fill_n(table[group][0], subset_width, 0.0F);
    sum_subsets(b, v, group * subset_bits, count, table[group]);
  }

  const bool last = done + count == product.depth;
  const float* next = last ? product.b.at(0, column + subset_width) : b + depth * panel_width;
  const Mask* masks = product.pattern.at(0, done);
  const ConstPanels u = product.u;
  const std::size_t first = product.rows.begin * panel_width;
  float* c = product.c.at(0, column);
  const Epilogue epilogue = product.epilogue.from(column, c - product.c.data);
  for (std::size_t row = product.rows.begin, end = product.rows.end; row < end; ++row) {
    const std::size_t at = row * panel_width;
    for (std::size_t line = 0; line < subset_width; line += 16) {
      if (at - first < mask_bits * panel_width) prefetch(next + (at - first) + line);
      if (done == 0 && epilogue.gate != nullptr) prefetch(epilogue.gate + at + line);
    }
    // Half of the terms are scaled one by one, to keep the multipliers busy beside the adders.
    const Vector factor = splat(*u.at(0, row));
    Vector chains[4][subset_vectors];
    SPRAT_UNROLL
    for (std::size_t group = 0; group < groups; ++group) {
      constexpr int entry_bits = std::countr_zero(subset_width);
      const Mask entry = std::rotr(masks[row], static_cast<int>(group * subset_bits) - entry_bits) &
                         (subsets - 1) << entry_bits;
      SPRAT_UNROLL
      for (std::size_t i = 0; i < subset_vectors; ++i) {
        const Vector term =
            load(&table[0][0][0] + group * subsets * subset_width + i * lanes + entry);
        Vector& sum = chains[group % 4][i];
        if (group % 2 == 0) {
          sum = group < 4 ? term : sum + term;
        } else {
          sum = group < 4 ? factor * term : hn::MulAdd(factor, term, sum);
        }
      }
    }
    Vector total[1][subset_vectors];
    SPRAT_UNROLL
    for (std::size_t i = 0; i < subset_vectors; ++i) {
      total[0][i] = hn::MulAdd(factor, chains[0][i] + chains[2][i], chains[1][i] + chains[3][i]);
      if (done > 0) total[0][i] = total[0][i] + load(c + at + i * lanes);
    }
    if (last) {
      finish_tile(epilogue, total, c, at, 0);
    } else {
      finish_tile<Finish::store>(total, c + at, 0);
    }
  }
}

/// The sums of the first `width` columns of a panel of `a`, which is zero where `gate` is.
inline void sum_open_rows(const float* gate, std::size_t rows, std::size_t width, ConstPanels u,
                          const float* v, float* sums) {
  Vector parts[tile_vectors];
  SPRAT_UNROLL
  for (Vector& part : parts) part = zero();
  for (std::size_t row = 0; row < rows; ++row, gate += panel_width) {
    const Vector factor = splat(*u.at(0, row));
    SPRAT_UNROLL
    for (std::size_t i = 0; i < tile_vectors; ++i)
      parts[i] = parts[i] + hn::IfThenZeroElse(load(gate + i * lanes) <= zero(), factor);
  }
  SPRAT_UNROLL
  for (std::size_t i = 0; i < tile_vectors; ++i) {
    if (i * lanes < width) store(parts[i] * load(v + i * lanes), sums + i * lanes);
  }
}

inline void multiply_subsets(const SubsetProduct& product) {
  for (std::size_t column = 0; column < product.columns; column += subset_width) {
    for (std::size_t done = 0; done < product.depth; done += mask_bits)
      add_subsets(product, done, column);
  }
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
