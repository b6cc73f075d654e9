// A panel as a step sees it, and the moves between its columns and row-major arrays.
#if defined(SPRAT_CPU_GENERAL_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_GENERAL_PANEL_INL_H
#undef SPRAT_CPU_GENERAL_PANEL_INL_H
#else
#define SPRAT_CPU_GENERAL_PANEL_INL_H
#endif

#include <algorithm>

#include "backend/cpu/general/kernels.h"
#include "backend/cpu/vector-inl.h"

// A lambda does not take its target from the function around it.
#if HWY_COMPILER_MSVC
#define SPRAT_LAMBDA
#else
#define SPRAT_LAMBDA HWY_ATTR __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

using namespace cpu::HWY_NAMESPACE;

static_assert(column_group % lanes == 0 && panel_rows % lanes == 0);

struct Panel {
  const Pass& pass;
  float* values;
  float* gradients;
  std::size_t pitch;
  std::size_t first_row;
  std::size_t rows;

  float* value(std::size_t column) const { return values + column * pitch; }
  float* gradient(std::size_t column) const { return gradients + column * pitch; }
  const float* from(const Step& step) const {
    return (step.backward ? gradients : values) + step.from.first * pitch;
  }
  float* to(const Step& step) const {
    return (step.backward ? gradients : values) + step.to.first * pitch;
  }
};

inline std::size_t as_index(float index) { return static_cast<std::uint32_t>(index); }

inline bool is_index(float index, std::size_t limit) {
  return index >= 0 && index < static_cast<float>(limit) &&
         index == static_cast<float>(static_cast<std::int32_t>(index));
}

HWY_INLINE void put(Vector value, float* to, bool accumulate) {
  store(accumulate ? value + load(to) : value, to);
}

/// The first `count` lanes, of which there may be more than a vector has.
HWY_INLINE hn::Mask<Floats> first_lanes(std::size_t count) {
  return hn::FirstN(Floats(), std::min(count, lanes));
}

// These two touch only `count` floats, which is at most `lanes`. The other lanes are read as 0.

HWY_INLINE Vector load_first(const float* from, std::size_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  if (count == lanes) return load(from);
  float copy[lanes] = {};
  SPRAT_UNROLL
  for (std::size_t i = 0; i + 1 < lanes; ++i) {
    if (i < count) copy[i] = from[i];
  }
  return load(copy);
#else
  return hn::MaskedLoad(hn::FirstN(Floats(), count), Floats(), from);
#endif
}

HWY_INLINE void store_first(Vector value, float* to, std::size_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  if (count == lanes) return store(value, to);
  float copy[lanes];
  store(value, copy);
  SPRAT_UNROLL
  for (std::size_t i = 0; i + 1 < lanes; ++i) {
    if (i < count) to[i] = copy[i];
  }
#else
  hn::BlendedStore(value, hn::FirstN(Floats(), count), Floats(), to);
#endif
}

HWY_INLINE void put_first(Vector value, float* to, std::size_t count, bool accumulate) {
  store_first(accumulate ? value + load_first(to, count) : value, to, count);
}

/// Where each of a panel's rows starts in a row-major array.
using RowStarts = const float* [panel_rows];

/// Copies `width` floats of each row into a panel's columns. Spare lanes repeat the last row.
inline HWY_NOINLINE void to_columns(RowStarts& starts, std::size_t rows, std::size_t width,
                                    float* to, std::size_t pitch) {
  std::fill(starts + rows, starts + round_up(rows, lanes), starts[rows - 1]);
  for (std::size_t row = 0; row < rows; row += lanes) {
    const float* sources[lanes];
    std::copy_n(starts + row, lanes, sources);
    Vector columns[lanes];
    std::size_t column = 0;
    for (; column + lanes <= width; column += lanes) {
      load_transposed(sources, column, columns);
      SPRAT_UNROLL
      for (std::size_t c = 0; c < lanes; ++c) store(columns[c], to + (column + c) * pitch + row);
    }
#if !HWY_MEM_OPS_MIGHT_FAULT
    if (const std::size_t left = width - column; left > 3) {
      SPRAT_UNROLL
      for (std::size_t r = 0; r < lanes; ++r) columns[r] = load_first(sources[r] + column, left);
      unweave(columns);
      SPRAT_UNROLL
      for (std::size_t c = 0; c < lanes; ++c) {
        if (c < left) store(columns[c], to + (column + c) * pitch + row);
      }
      continue;
    }
#endif
    for (; column < width; ++column) {
      SPRAT_UNROLL
      for (std::size_t r = 0; r < lanes; ++r) to[column * pitch + row + r] = sources[r][column];
    }
  }
}

/// Copies `rows` by `width` of a strip into a row-major array.
inline HWY_NOINLINE void to_rows(const Strip& from, std::size_t rows, std::size_t width, float* to,
                                 std::size_t stride) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    const std::size_t height = std::min(lanes, rows - row);
    for (std::size_t column = 0; column < width; column += lanes) {
      const std::size_t count = std::min(lanes, width - column);
      // Another thread may be writing the columns that follow.
      const float* sources[lanes];
      SPRAT_UNROLL
      for (std::size_t c = 0; c < lanes; ++c)
        sources[c] = from.row(row) + std::min(c, count - 1) * from.pitch;
      Vector turned[lanes];
      load_transposed(sources, column * from.pitch, turned);
      float* target = to + row * stride + column;
      if (height == lanes && count == lanes) {
        SPRAT_UNROLL
        for (std::size_t r = 0; r < lanes; ++r) store(turned[r], target + r * stride);
      } else {
        for (std::size_t r = 0; r < height; ++r) store_first(turned[r], target + r * stride, count);
      }
    }
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
