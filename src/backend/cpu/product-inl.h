// Matrices in panels, and their register-tiled product.
#if defined(SPRAT_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_PRODUCT_INL_H
#undef SPRAT_CPU_PRODUCT_INL_H
#else
#define SPRAT_CPU_PRODUCT_INL_H
#endif

#include <algorithm>
#include <array>

#include "backend/cpu/activation-inl.h"
#include "base/arithmetic.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

// A tile's sums, one row of the right operand and one broadcast just fill the registers.
inline constexpr std::size_t tile_rows = 6;
inline constexpr std::size_t tile_vectors = has_32_registers ? 4 : 2;
inline constexpr std::size_t panel_width = tile_vectors * lanes;

/// A matrix from some element on. Its columns come in panels, each as wide as a tile.
template <typename Number>
struct PanelsOf {
  Number* data;
  std::size_t stride;  ///< From one panel to the next.

  Number* at(std::size_t row, std::size_t column) const {
    return data + column / panel_width * stride + row * panel_width + column % panel_width;
  }
  /// `column` starts a panel.
  PanelsOf from(std::size_t row, std::size_t column) const { return {at(row, column), stride}; }
  operator PanelsOf<const Number>() const { return {data, stride}; }
};
using Panels = PanelsOf<float>;
using ConstPanels = PanelsOf<const float>;

/// Where a matrix lies in a buffer.
struct Matrix {
  std::size_t offset = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = 0;
  std::size_t panel_stride = 0;

  std::size_t at(std::size_t row, std::size_t column) const {
    return offset + column / panel_width * panel_stride + row * row_stride + column % panel_width;
  }
  /// For one that `Arena::panels` placed.
  template <typename Number>
  PanelsOf<Number> in(Number* buffer) const {
    return {buffer + offset, panel_stride};
  }
  std::size_t padded_columns() const { return round_up(columns, lanes); }
  /// `count` rows of the panel that starts at `column`.
  Block block(std::size_t count, std::size_t column) const {
    return {count, std::min(panel_width, padded_columns() - column), row_stride};
  }
};

/// Hands out places in a buffer that is allocated afterwards.
class Arena {
 public:
  std::size_t size() const { return size_; }

  /// Each panel is contiguous, so a product streams it. Rows are padded to whole vectors too, for
  /// transposition. A spare cache line keeps the panels from all falling into the same cache sets.
  Matrix panels(std::size_t rows, std::size_t columns) {
    const std::size_t stride = round_up(rows, line) * panel_width + line;
    return {take(divide_up(columns, panel_width) * stride), rows, columns, panel_width, stride};
  }

  Matrix row_major(std::size_t rows, std::size_t columns) {
    const std::size_t stride = round_up(columns, lanes);
    return {take(rows * stride), rows, columns, stride, panel_width};
  }

 private:
  static constexpr std::size_t line = 16;

  std::size_t take(std::size_t count) {
    return std::exchange(size_, size_ + round_up(count, line));
  }

  std::size_t size_ = 0;
};

/// What happens to a tile's sums while they are still in registers.
enum class Finish {
  store,
  multiply,  ///< By what the result's place held before.
  relu,
  gate,  ///< The way back through a ReLU, whose results say where its slope is 0.
};

/// All of a product but its multiplications.
struct Epilogue {
  Finish finish = Finish::store;
  const float* bias = nullptr;  ///< For each column.
  const float* gate = nullptr;  ///< Laid out as the result.
  float gain = 1;               ///< Of an open gate, which dropout raises.

  /// For the part of the result that starts in `column`, `offset` floats on.
  Epilogue from(std::size_t column, std::size_t offset) const {
    return {finish, bias != nullptr ? bias + column : nullptr,
            gate != nullptr ? gate + offset : nullptr, gain};
  }
};

/// A run of rows in one panel of a result: `c = bias + a × b`.
struct Product {
  const float* a;
  /// From one panel of `a` to the next; or, if `a` is transposed, from one of its rows to the next.
  std::size_t a_stride;
  const float* b;
  std::size_t b_stride;
  std::size_t depth;
  float* c;
  Block shape;
  Epilogue epilogue = {};
};

template <std::size_t rows, std::size_t vectors>
HWY_INLINE void add_outer_product(const float* a, std::size_t a_step, const float* b,
                                  Vector (&sums)[rows][vectors]) {
  Vector right[vectors];
  SPRAT_UNROLL
  for (std::size_t v = 0; v < vectors; ++v) right[v] = load(b + v * lanes);
  SPRAT_UNROLL
  for (std::size_t r = 0; r < rows; ++r) {
    const Vector left = splat(a[r * a_step]);
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
  }
}

template <Finish finish, std::size_t rows, std::size_t vectors>
HWY_INLINE void finish_tile(const Vector (&sums)[rows][vectors], float* c, std::size_t stride,
                            const float* gate = nullptr, float gain = 1) {
  SPRAT_UNROLL
  for (std::size_t r = 0; r < rows; ++r) {
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t at = r * stride + v * lanes;
      Vector sum = sums[r][v];
      if constexpr (finish == Finish::multiply) sum = sum * load(c + at);
      if constexpr (finish == Finish::relu) sum = activate<Activation::relu>(sum).value;
      if constexpr (finish == Finish::gate)
        sum = hn::IfThenZeroElse(load(gate + at) <= zero(), sum * splat(gain));
      store(sum, c + at);
    }
  }
}

/// Writes the tile that lies `offset` floats into the result `c`.
template <std::size_t rows, std::size_t vectors>
HWY_INLINE void finish_tile(const Epilogue& epilogue, const Vector (&sums)[rows][vectors], float* c,
                            std::size_t offset, std::size_t stride) {
  c += offset;
  switch (epilogue.finish) {
    case Finish::store: return finish_tile<Finish::store>(sums, c, stride);
    case Finish::multiply: return finish_tile<Finish::multiply>(sums, c, stride);
    case Finish::relu: return finish_tile<Finish::relu>(sums, c, stride);
    case Finish::gate:
      return finish_tile<Finish::gate>(sums, c, stride, epilogue.gate + offset, epilogue.gain);
  }
}

/// Rows `first` to `end` of a product, in tiles of `rows`. Every element is summed in order of
/// depth, so neither the tiling nor the division among threads changes a bit of the result.
template <bool transposed, std::size_t rows, std::size_t vectors>
HWY_NOINLINE void multiply_tiles(const Product& product, std::size_t first, std::size_t end) {
  const std::size_t a_stride = product.a_stride;
  const std::size_t b_stride = product.b_stride;
  const Epilogue epilogue = product.epilogue;
  for (; first < end; first += rows) {
    Vector sums[rows][vectors];
    SPRAT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) {
      const Vector start = epilogue.bias != nullptr ? load(epilogue.bias + v * lanes) : zero();
      SPRAT_UNROLL
      for (std::size_t r = 0; r < rows; ++r) sums[r][v] = start;
    }

    const float* b = product.b;
    if constexpr (transposed) {
      const float* a = product.a + first;
      for (std::size_t left = product.depth; left > 0; --left, a += a_stride, b += b_stride) {
        add_outer_product(a, 1, b, sums);
      }
    } else {
      const float* panel = product.a + first * panel_width;
      for (std::size_t done = 0; done < product.depth; done += panel_width, panel += a_stride) {
        const float* const panel_end = panel + std::min(panel_width, product.depth - done);
        for (const float* a = panel; a < panel_end; ++a, b += b_stride) {
          add_outer_product(a, panel_width, b, sums);
        }
      }
    }

    finish_tile(epilogue, sums, product.c, first * product.shape.stride, product.shape.stride);
  }
}

/// Picks the kernel for `count` rows to a tile and the product's width.
template <bool transposed, std::size_t rows = tile_rows, std::size_t vectors = tile_vectors>
HWY_INLINE void multiply_rows(const Product& product, std::size_t count, Range range) {
  if constexpr (rows > 1) {
    if (count < rows) return multiply_rows<transposed, rows - 1, vectors>(product, count, range);
  }
  if constexpr (vectors > 1) {
    if (product.shape.width < vectors * lanes) {
      return multiply_rows<transposed, rows, vectors - 1>(product, count, range);
    }
  }
  multiply_tiles<transposed, rows, vectors>(product, range.begin, range.end);
}

struct Tiles {
  std::size_t height;
  Range rows;
};

/// Cuts `rows` into tiles of nearly equal height: a very low one would wait on its own sums.
HWY_INLINE std::array<Tiles, 2> even_tiles(std::size_t rows) {
  const std::size_t tiles = divide_up(rows, tile_rows);
  std::size_t height = tile_rows;
  while (tiles * (height - 1) >= rows) --height;
  const std::size_t tall_rows = (rows - tiles * (height - 1)) * height;
  return {{{height, {0, tall_rows}}, {height - 1, {tall_rows, rows}}}};
}

/// Untransposed, `a` points to the start of a row in a matrix of panels. Transposed, the result's
/// rows are consecutive floats from `a` on.
template <bool transposed>
void multiply(const Product& product) {
  for (const Tiles& tiles : even_tiles(product.shape.rows)) {
    if (!tiles.rows.empty()) multiply_rows<transposed>(product, tiles.height, tiles.rows);
  }
}

/// Multiplies by the transpose of `columns` of `a`, over `product.depth` of its first rows.
inline void multiply_transposed(ConstPanels a, Range columns, Product product) {
  product.a_stride = panel_width;
  for (std::size_t column = columns.begin; column < columns.end; column += product.shape.rows) {
    product.a = a.at(0, column);
    product.shape.rows = std::min(columns.end - column, panel_width - column % panel_width);
    multiply<true>(product);
    const std::size_t done = product.shape.rows * product.shape.stride;
    product.c += done;
    product.epilogue = product.epilogue.from(0, done);
  }
}

/// Both `rows` and `columns` of `from` are rounded up to whole vectors. `shared` says that other
/// threads have read `to`.
inline HWY_NOINLINE void transpose(ConstPanels from, std::size_t rows, std::size_t columns,
                                   Panels to, bool shared = false) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    for (std::size_t column = 0; column < columns; column += lanes) {
      if (shared) {
        const float* next =
            column + lanes < columns ? to.at(column + lanes, row) : to.at(0, row + lanes);
        SPRAT_UNROLL
        for (std::size_t c = 0; c < lanes; ++c) prefetch_to_write(next + c * panel_width);
      }
      const float* sources[lanes];
      SPRAT_UNROLL
      for (std::size_t r = 0; r < lanes; ++r) sources[r] = from.at(row, column) + r * panel_width;
      Vector turned[lanes];
      load_transposed(sources, 0, turned);
      float* destination = to.at(column, row);
      SPRAT_UNROLL
      for (std::size_t c = 0; c < lanes; ++c) store(turned[c], destination + c * panel_width);
    }
  }
}

/// Writes the sums of a panel's first `width` columns.
inline void sum_rows(const float* panel, std::size_t rows, std::size_t width, float* sums) {
  Vector parts[2][tile_vectors];
  SPRAT_UNROLL
  for (std::size_t v = 0; v < tile_vectors; ++v) {
    parts[0][v] = rows % 2 == 0 ? zero() : load(panel + v * lanes);
    parts[1][v] = zero();
  }
  for (std::size_t row = rows % 2; row < rows; row += 2) {
    SPRAT_UNROLL
    for (std::size_t at = 0; at < 2 * tile_vectors; ++at) {
      Vector& part = parts[at / tile_vectors][at % tile_vectors];
      part = part + load(panel + row * panel_width + at * lanes);
    }
  }
  SPRAT_UNROLL
  for (std::size_t v = 0; v < tile_vectors; ++v) {
    if (v * lanes < width) store(parts[0][v] + parts[1][v], sums + v * lanes);
  }
}

/// Where a row-major matrix lies in a buffer, as it is or transposed.
struct Placement {
  Matrix matrix;
  bool transposed = false;

  std::size_t size() const { return matrix.rows * matrix.columns; }
  void pack(const float* from, float* buffer) const { copy<true>(from, buffer); }
  void unpack(const float* buffer, float* to) const { copy<false>(buffer, to); }

 private:
  template <bool packing>
  void copy(const float* from, float* to) const {
    const std::size_t down = transposed ? 1 : matrix.columns;
    const std::size_t across = transposed ? matrix.rows : 1;
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      for (std::size_t column = 0; column < matrix.columns; column += panel_width) {
        const std::size_t packed = matrix.at(row, column);
        const std::size_t plain = row * down + column * across;
        const std::size_t count = std::min(panel_width, matrix.columns - column);
        for (std::size_t i = 0; i < count; ++i)
          to[packing ? packed + i : plain + i * across] =
              from[packing ? plain + i * across : packed + i];
      }
    }
  }
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
