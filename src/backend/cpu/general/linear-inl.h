// A Linear's three products. The weights are never packed, since their owner may change them.

#include "backend/cpu/flush_denormals.h"
#include "backend/cpu/general/sums-inl.h"
#include "backend/cpu/general/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

/// Column i of the result is the sum over k of `weights[i × down + k × across]` times column k.
/// One of the two strides is 1.
inline Multiplication panel_product(const Step& step, const Panel& panel, Range columns) {
  const auto& layer = step.layer<graph::Linear>();
  const bool along_depth = layer.transposed == step.backward;
  const std::size_t down = along_depth ? step.from.width : 1;
  const float* bias = step.backward ? nullptr : panel.pass.tensor(layer.bias);
  return {.a = panel.pass.tensor(layer.weight) + columns.begin * down,
          .a_down = down,
          .a_across = along_depth ? 1 : step.to.width,
          .b = panel.from(step),
          .b_down = panel.pitch,
          .c = panel.to(step) + columns.begin * panel.pitch,
          .c_down = panel.pitch,
          .rows = columns.size(),
          .depth = step.from.width,
          .width = round_up(panel.rows, lanes),
          .bias = bias != nullptr ? bias + columns.begin : nullptr,
          .accumulate = step.accumulate,
          .relu = step.relu && !step.backward,
          .gate = step.relu && step.backward ? panel.value(step.in + columns.begin) : nullptr};
}

/// For the paths that do not finish in their tiles. `at` is the place of `sum` in the result.
HWY_INLINE Vector finished(const Multiplication& m, Vector sum, std::size_t row, std::size_t at) {
  if (m.bias != nullptr) sum = sum + splat(m.bias[row]);
  if (m.relu) sum = activate<Activation::relu>(sum).value;
  return m.gate != nullptr ? hn::IfThenZeroElse(load(m.gate + at) <= zero(), sum) : sum;
}

/// Takes the depth in blocks. Weights that are read across their rows need a line for each step of
/// depth, and those lines must last until the next tiles have used the rest of them.
inline void multiply_in_blocks(const Multiplication& whole) {
  const std::size_t block = whole.a_across == 1 ? 1024 : 64;
  if (whole.depth <= block) return multiply(whole);
  Multiplication m = whole;
  for (std::size_t done = 0; done < whole.depth; done += block) {
    const bool last = done + block >= whole.depth;
    m.a = whole.a + done * whole.a_across;
    m.b = whole.b + done * whole.b_down;
    m.depth = std::min(block, whole.depth - done);
    m.relu = last && whole.relu;
    m.gate = last ? whole.gate : nullptr;
    multiply(m);
    m.bias = nullptr;
    m.accumulate = true;
  }
}

inline bool takes_bfloat16(const Step& step, std::size_t rows, const Worker& worker) {
  return worker.rounded != nullptr && is_worth_rounding(step.from.width, step.to.width, rows);
}

/// Loads `rows` and `depth` of the weights as the left factor.
inline void round_weights(const Multiplication& m, Range rows, Range depth, const Worker& worker) {
  const float* first = m.a + rows.begin * m.a_down + depth.begin * m.a_across;
  if (m.a_across == 1)
    return worker.rounded->load_left({first, m.a_down}, rows.size(), depth.size(), false);
  const Runs<float> turned = {worker.scratch, panel_rows, rounded_rows * panel_rows};
  for (std::size_t done = 0; done < depth.size(); done += panel_rows) {
    RowStarts starts;
    const std::size_t count = std::min(panel_rows, depth.size() - done);
    for (std::size_t k = 0; k < count; ++k) starts[k] = first + (done + k) * m.a_across;
    to_columns(starts, count, rows.size(), turned.at(0, done), turned.row_stride);
  }
  worker.rounded->load_left({turned.data, turned.row_stride, turned.run_stride}, rows.size(),
                            depth.size(), false);
}

inline HWY_NOINLINE void multiply_rounded(const Multiplication& m, const Worker& worker) {
  constexpr std::size_t turned_depth = scratch_size / rounded_rows / panel_rows * panel_rows;
  static_assert(turned_depth <= rounded_depth);
  const std::size_t block = m.a_across == 1 ? rounded_depth : turned_depth;
  for (std::size_t first = 0; first < m.rows; first += rounded_rows) {
    const Range rows = {first, std::min(first + rounded_rows, m.rows)};
    for (std::size_t done = 0; done < m.depth; done += block) {
      round_weights(m, rows, {done, std::min(done + block, m.depth)}, worker);
      worker.rounded->multiply({m.b + done * m.b_down, m.b_down}, m.width,
                               {m.c + first * m.c_down, m.c_down},
                               m.accumulate || done > 0 ? Combine::add : Combine::store);
    }
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t at = row * m.c_down; at < row * m.c_down + m.width; at += lanes)
        store(finished(m, load(m.c + at), row, at), m.c + at);
    }
  }
}

// A few rows would leave most lanes idle, so for them the lanes run along the weights. The sums
// go to a row-major array, `few_span` wide.

inline constexpr std::size_t few_rows = lanes >= 8 ? lanes / 2 : 0;
inline constexpr std::size_t few_span = 1024;
static_assert(2 * few_rows * few_span <= scratch_size);

/// For weights that lie along the depth. Each lane of a tile's result is a dot product.
inline void add_dot_products(const Multiplication& m, std::size_t rows, float* sums,
                             float* turned) {
  constexpr std::size_t height = std::min<std::size_t>(lanes, 4);
  constexpr std::size_t columns = lanes / height;
  for (std::size_t done = 0; done < m.depth; done += few_span) {
    const std::size_t depth = std::min(few_span, m.depth - done);
    to_rows({m.b + done * m.b_down, m.b_down, 0}, round_up(rows, height), depth, turned, few_span);
    for (std::size_t column = 0; column < m.rows; column += columns) {
      const float* weights = m.a + column * m.a_down + done;
      for (std::size_t row = 0; row < rows; row += height) {
        Vector tile[lanes];
        SPRAT_UNROLL
        for (Vector& sum : tile) sum = zero();
        const auto add = [&](std::size_t k, const auto& fetch) SPRAT_LAMBDA {
          SPRAT_UNROLL
          for (std::size_t i = 0; i < lanes; ++i) {
            tile[i] = hn::MulAdd(fetch(weights + i % columns * m.a_down + k),
                                 fetch(turned + (row + i / columns) * few_span + k), tile[i]);
          }
        };
        std::size_t k = 0;
        for (; k + lanes <= depth; k += lanes)
          add(k, [](const float* from) SPRAT_LAMBDA { return load(from); });
        if (const std::size_t left = depth - k; left > 0)
          add(k, [left](const float* from) SPRAT_LAMBDA { return load_first(from, left); });
        float results[lanes];
        store(sum_each(tile), results);
        for (std::size_t i = 0; i < lanes; ++i)
          sums[(row + i / columns) * few_span + column + i % columns] += results[i];
      }
    }
  }
}

/// For weights that lie along the result, which become the right factor. Few of their rows are
/// read at a time, so that the processor can follow them all.
inline void add_scaled_rows(const Multiplication& m, std::size_t rows, float* sums) {
  constexpr std::size_t block = 8;
  for (std::size_t done = 0; done < m.depth; done += block) {
    multiply({.a = m.b + done * m.b_down,
              .a_down = 1,
              .a_across = m.b_down,
              .b = m.a + done * m.a_across,
              .b_down = m.a_across,
              .c = sums,
              .c_down = few_span,
              .rows = rows,
              .depth = std::min(block, m.depth - done),
              .width = m.rows,
              .accumulate = true});
  }
}

/// `m.rows` is whole vectors, and at most `few_span`.
inline HWY_NOINLINE void multiply_few(const Multiplication& m, std::size_t rows, float* scratch) {
  float* sums = scratch;
  for (std::size_t row = 0; row < round_up(rows, 4); ++row)
    std::fill_n(sums + row * few_span, m.rows, 0.0F);
  if (m.a_across == 1) {
    add_dot_products(m, rows, sums, scratch + few_rows * few_span);
  } else {
    add_scaled_rows(m, rows, sums);
  }
  RowStarts starts;
  for (std::size_t column = 0; column < m.rows; column += lanes) {
    for (std::size_t row = 0; row < rows; ++row) starts[row] = sums + row * few_span + column;
    float turned[lanes][lanes];
    to_columns(starts, rows, lanes, turned[0], lanes);
    for (std::size_t c = 0; c < lanes; ++c) {
      const std::size_t at = (column + c) * m.c_down;
      put(finished(m, load(turned[c]), column + c, at), m.c + at, m.accumulate);
    }
  }
}

/// Forward, or the gradient of the operand.
inline HWY_NOINLINE void product(const Step& step, const Panel& panel, const Worker& worker) {
  const FlushDenormals flush;
  Range columns = worker.part(step.to.width, column_group);
  if (takes_bfloat16(step, panel.rows, worker))
    return multiply_rounded(panel_product(step, panel, columns), worker);
  if (panel.rows <= few_rows && step.from.width >= 4 * lanes) {
    while (columns.size() >= lanes) {
      const std::size_t end = columns.begin + std::min(few_span, columns.size() / lanes * lanes);
      multiply_few(panel_product(step, panel, {columns.begin, end}), panel.rows, worker.scratch);
      columns.begin = end;
    }
  }
  if (!columns.empty()) multiply_in_blocks(panel_product(step, panel, columns));
}

/// The weight at (i, j) gets the dot product of column i of `left` and column j of `right`.
struct OuterProduct {
  Strip left;
  Strip right;
  std::size_t height;
  std::size_t width;
};

/// For a narrow layer, where turning `right` would cost more than summing across lanes.
inline HWY_NOINLINE void sum_across_lanes(const OuterProduct& outer, const TensorGradient& gradient,
                                          const Worker& worker) {
  const bool wide = outer.width > outer.height;
  const Range rows = wide ? Range{0, outer.height} : worker.part(outer.height);
  const Range columns = wide ? worker.part(outer.width, lanes) : Range{0, outer.width};
  for (std::size_t j = columns.begin; j < columns.end; j += lanes) {
    const Slab slab = {gradient.rows, std::min(lanes, columns.end - j)};
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      put_first(slab.dot_products(outer.left.from_column(i), outer.right.from_column(j)),
                gradient.to + i * outer.width + j, slab.count, gradient.accumulate);
    }
  }
}

/// Turns `columns` of `right`, and passes `rows` of the weights by them.
inline void multiply_turned(const OuterProduct& outer, const TensorGradient& gradient, Range rows,
                            Range columns, float* scratch, Bfloat16Product* rounded) {
  const std::size_t whole = columns.size() / lanes * lanes;
  const std::size_t padded = round_up(columns.size(), lanes);
  // A long stride that is a power of two would crowd a few of the cache's sets.
  const std::size_t stride = padded > panel_rows ? padded + line_floats : padded;
  to_rows(outer.right.from_column(columns.begin), gradient.rows, padded, scratch, stride);
  float* const to = gradient.to + columns.begin;
  if (rounded != nullptr) {
    for (std::size_t first = rows.begin; first < rows.end; first += rounded_rows) {
      const Strip left = outer.left.from_column(first);
      rounded->load_left({left.data, left.pitch, left.frame_size},
                         std::min(rounded_rows, rows.end - first), gradient.rows, false);
      rounded->multiply({scratch, stride}, columns.size(), {to + first * outer.width, outer.width},
                        gradient.accumulate ? Combine::add : Combine::store);
    }
    return;
  }
  Multiplication m = {.a = outer.left.from_column(rows.begin).data,
                      .a_down = outer.left.pitch,
                      .a_across = 1,
                      .b = scratch,
                      .b_down = stride,
                      .c = to + rows.begin * outer.width,
                      .c_down = outer.width,
                      .rows = rows.size(),
                      .depth = gradient.rows,
                      .width = whole,
                      .accumulate = gradient.accumulate,
                      .a_run = panel_rows,
                      .a_jump = outer.left.frame_size};
  if (whole > 0) multiply(m);
  if (whole == padded) return;
  // The rows' last vectors would run into what follows them.
  float sums[block_rows][lanes];
  m.b += whole;
  m.c = sums[0];
  m.c_down = m.width = lanes;
  m.accumulate = false;
  for (std::size_t first = rows.begin; first < rows.end; first += block_rows) {
    m.a = outer.left.from_column(first).data;
    m.rows = std::min(block_rows, rows.end - first);
    multiply(m);
    for (std::size_t i = 0; i < m.rows; ++i) {
      put_first(load(sums[i]), to + (first + i) * outer.width + whole, columns.size() - whole,
                gradient.accumulate);
    }
  }
}

inline void weight_gradient(const Step& step, const TensorGradient& gradient,
                            const Worker& worker) {
  const OuterProduct outer =
      step.layer<graph::Linear>().transposed
          ? OuterProduct{gradient.in, gradient.from, step.to.width, step.from.width}
          : OuterProduct{gradient.from, gradient.in, step.from.width, step.to.width};
  if (outer.height <= 6 || outer.width <= lanes / 4)
    return sum_across_lanes(outer, gradient, worker);
  Bfloat16Product* rounded = takes_bfloat16(step, gradient.rows, worker) ? worker.rounded : nullptr;
  // With few rows the time goes on writing the gradient, which is quickest in long runs.
  const std::size_t span = panel_rows * (gradient.rows <= 32 ? 16 : 1);
  static_assert(32 * (16 * panel_rows + line_floats) <= scratch_size);
  // A worker takes a run of tiles down one block of columns after another, and so turns few blocks.
  const std::size_t height = round_up(outer.height, tile_rows);
  const Range own = worker.part(divide_up(outer.width, span) * height, tile_rows);
  for (std::size_t block = own.begin / height; block * height < own.end; ++block) {
    const std::size_t start = block * height;
    const Range rows = {std::max(own.begin, start) - start,
                        std::min(own.end - start, outer.height)};
    const Range columns = {block * span, std::min((block + 1) * span, outer.width)};
    if (rows.begin < rows.end)
      multiply_turned(outer, gradient, rows, columns, worker.scratch, rounded);
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
