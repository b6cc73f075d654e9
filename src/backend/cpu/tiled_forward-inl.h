// The tiled engine's layout and its forward pass, which is also how every network predicts.

#include <array>
#include <vector>

#include "backend/cpu/embedding-inl.h"
#include "backend/cpu/engine.h"
#include "backend/cpu/sparse-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Rows go through all layers in blocks of this many, which stay in the cache meanwhile.
/// It is a multiple of the tile's height and of every vector's length.
inline constexpr std::size_t block_rows = 48;

/// Where a network's weights lie in their buffer. A hidden layer's matrix is inputs × outputs. The
/// last layer, the head, often has one output, too few for a vector: its matrix is outputs ×
/// inputs, and its results have a row of data in each lane, as the loss wants them.
struct WeightLayout {
  explicit WeightLayout(const Network& network)
      : chain(network.chain()), embeddings(chain.embeddings), head(network.shapes().size() - 1) {
    for (std::size_t layer = 0; layer <= head; ++layer) {
      const std::size_t inputs = network.shapes()[layer].weight_rows;
      const std::size_t outputs = chain.widths[layer + 1];
      weights.push_back(layer == head         ? arena.panels(outputs, inputs)
                        : is_embedding(layer) ? arena.row_major(inputs, outputs)
                                              : arena.panels(inputs, outputs));
      biases.push_back(arena.row_major(1, outputs));
    }
  }

  bool is_embedding(std::size_t layer) const { return layer == 0 && embeddings.terms > 0; }

  /// Whether the zeros among a layer's inputs are recorded.
  bool has_pattern(std::size_t layer) const {
    return layer > 0 && head > 1 && chain.activation == Activation::relu && can_skip_zeros();
  }

  /// Where the weight and the bias of each of a `Parameters` lie.
  std::vector<Placement> placements() const {
    std::vector<Placement> list;
    for (std::size_t layer = 0; layer <= head; ++layer)
      list.insert(list.end(), {{weights[layer], layer == head}, {biases[layer]}});
    return list;
  }

  const DenseChain& chain;
  EmbeddingPlan embeddings;
  std::size_t head;
  Arena arena;
  std::vector<Matrix> weights;
  std::vector<Matrix> biases;
};

/// The activations of some rows.
struct Slab {
  /// Only a backward pass needs the terms to be kept.
  Slab(const WeightLayout& layout, std::size_t rows, bool keeps_terms = true)
      : positions(keeps_terms ? 0 : rows) {
    if (keeps_terms) terms = Buffer<Term>(rows * layout.embeddings.terms);
    Arena arena;
    for (std::size_t layer = 0; layer <= layout.head; ++layer) {
      const std::size_t width = layout.is_embedding(layer) ? 0 : layout.chain.widths[layer];
      values.push_back(arena.panels(rows, width));
      deltas.push_back(arena.panels(rows, layer == 0 ? 0 : width));
      masks.emplace_back(layout.has_pattern(layer) ? rows * divide_up(width, mask_bits) : 0);
    }
    outputs = arena.panels(layout.chain.widths.back(), rows);
    buffer = Buffer<float>(arena.size());
  }

  float* at(const Matrix& matrix, std::size_t row, std::size_t column) {
    return buffer.data() + matrix.at(row, column);
  }

  /// Of `values[layer]` and `deltas[layer]` alike, from `row` and `column` on.
  Pattern pattern(std::size_t layer, std::size_t row = 0, std::size_t column = 0) {
    const Pattern whole = {masks[layer].data(), values[layer].rows};
    return {whole.at(row, column), whole.stride};
  }

  /// How many of a result's `columns`, from the first on, a sparse product should compute, if its
  /// left operand is this part of `values[layer]` or `deltas[layer]`.
  std::size_t sparse_columns(std::size_t layer, Range rows, Range part, std::size_t columns) {
    const std::size_t whole_groups = round_up(columns, lanes) / group_width * group_width;
    return whole_groups > 0 && !masks[layer].empty() && pattern(layer).is_sparse(rows, part)
               ? whole_groups
               : 0;
  }

  Buffer<float> buffer;
  Buffer<Term> terms;
  std::vector<const float*> positions;  ///< In their place, each row of data.
  std::vector<Buffer<Mask>> masks;
  std::vector<Matrix> values;  ///< Each layer's inputs.
  std::vector<Matrix> deltas;  ///< Their slopes, until the backward pass makes gradients of them.
  Matrix outputs;              ///< Outputs × rows.
};

/// What dropout needs to know of a slab.
struct DropoutContext {
  const Member& member;
  std::uint64_t step;
  std::size_t first_row;  ///< Of the slab within its batch.
};

/// Shuffled rows are far apart, so the processor cannot foresee them. It follows a long row itself.
HWY_INLINE void prefetch_rows(const Dataset& data, const RowIndex* indices, std::size_t count) {
  const std::size_t last = std::min<std::size_t>(data.stride(), 96) - 1;
  for (std::size_t i = 0; i < count; ++i) {
    const float* row = data.row(indices[i]);
    for (std::size_t column = 0; column < last; column += 16) prefetch(row + column);
    prefetch(row + last);
  }
}

/// Copies the inputs of the dataset's `indices` to `rows` of the slab.
inline void gather_block(const WeightLayout& layout, const Dataset& data, const RowIndex* indices,
                         Range rows, Slab& slab) {
  const std::size_t inputs = data.inputs();
  const Matrix to = slab.values[0];
  float* buffer = slab.buffer.data();
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float* source = data.row(*indices++);
    if (layout.is_embedding(0)) {
      if (slab.positions.empty()) {
        layout.embeddings.split(source, slab.terms.data() + row * layout.embeddings.terms);
      } else {
        slab.positions[row] = source;
      }
      continue;
    }
    // The last vector runs on into the target. Products stop before it, but the head's do not.
    std::size_t column = 0;
    for (; column + lanes <= inputs; column += lanes)
      store(load(source + column), buffer + to.at(row, column));
    if (column == inputs) continue;
    store(hn::IfThenElseZero(hn::FirstN(Floats(), inputs - column), load(source + column)),
          buffer + to.at(row, column));
  }
}

inline void forward_hidden(const WeightLayout& layout, const float* weights, std::size_t layer,
                           Range rows, Slab& slab, const DropoutContext* dropout) {
  const Matrix& in = slab.values[layer];
  const Matrix& out = slab.values[layer + 1];
  const Matrix& weight = layout.weights[layer];
  const float* bias = weights + layout.biases[layer].offset;
  const Activation activation = layout.chain.activation;
  const bool embedding = layout.is_embedding(layer);
  const bool fused = activation == Activation::relu && !embedding;
  if (embedding) {
    const TermSum sum = {slab.terms.data(),       slab.positions.data(), layout.embeddings,
                         weights + weight.offset, weight.row_stride,     bias};
    (slab.positions.empty() ? sum_terms<> : sum_positions<>)(sum, rows, slab.buffer.data(), out, 0);
  }
  const std::size_t sparse = slab.sparse_columns(layer, rows, {0, in.columns}, out.columns);
  for (std::size_t column = 0; column < out.columns; column += panel_width) {
    const Block block = out.block(rows.size(), column);
    float* values = slab.at(out, rows.begin, column);
    float* slopes = slab.at(slab.deltas[layer + 1], rows.begin, column);
    if (column < sparse) {
      if (column % group_width == 0) {
        multiply_sparse<false>({slab.at(in, rows.begin, 0), in.panel_stride,
                                slab.pattern(layer, rows.begin), weights + weight.at(0, column),
                                weight.panel_stride, in.columns, values, out.panel_stride,
                                rows.size(), Finish::relu, bias + column, slopes});
      }
    } else if (!embedding) {
      multiply<false>({slab.at(in, rows.begin, 0), in.panel_stride, weights + weight.at(0, column),
                       panel_width, in.columns, values, block, fused ? Finish::relu : Finish::store,
                       bias + column, slopes});
    }
    if (!fused) activate_block(activation, values, slopes, block);
    if (dropout != nullptr) {
      drop_block({dropout->member.layer_seed(dropout->step, layer), dropout->member.dropout},
                 {(dropout->first_row + rows.begin) * out.columns + column, out.columns, 1}, values,
                 slopes, block);
    }
  }
  if (layout.has_pattern(layer + 1))
    mark_nonzeros(slab.buffer.data(), slab.deltas[layer + 1], rows, slab.pattern(layer + 1));
}

/// Lanes past the last row come from whatever the slab held there.
inline void forward_head(const WeightLayout& layout, const float* weights, Range rows, Slab& slab) {
  const Matrix in = slab.values[layout.head];
  const Matrix weight = layout.weights[layout.head];
  const float* bias = weights + layout.biases[layout.head].offset;
  for (std::size_t row = rows.begin; row < rows.end; row += lanes) {
    for (std::size_t output = 0; output < weight.rows; ++output) {
      Vector sums[lanes];
      SPRAT_UNROLL
      for (Vector& sum : sums) sum = zero();
      for (std::size_t column = 0; column < in.columns; column += lanes) {
        const Vector factor = load(weights + weight.at(output, column));
        const float* values = slab.at(in, row, column);
        SPRAT_UNROLL
        for (std::size_t r = 0; r < lanes; ++r)
          sums[r] = hn::MulAdd(load(values + r * panel_width), factor, sums[r]);
      }
      store(sum_each(sums) + splat(bias[output]), slab.at(slab.outputs, output, row));
    }
  }
}

/// `rows` starts at a multiple of the vector's length.
inline void forward_block(const WeightLayout& layout, const float* weights, Range rows, Slab& slab,
                          const DropoutContext* dropout) {
  for (std::size_t layer = 0; layer < layout.head; ++layer) {
    forward_hidden(layout, weights, layer, rows, slab, dropout);
  }
  forward_head(layout, weights, rows, slab);
}

class TiledEvaluator final : public Evaluator {
 public:
  TiledEvaluator(const Network& network, const Parameters& parameters)
      : layout_(network), weights_(layout_.arena.size()) {
    const std::vector<Placement> places = layout_.placements();
    for (std::size_t layer = 0; layer < parameters.size(); ++layer) {
      places[2 * layer].pack(parameters[layer].weight.data(), weights_.data());
      places[2 * layer + 1].pack(parameters[layer].bias.data(), weights_.data());
    }
  }

  std::unique_ptr<Workspace> make_workspace() const override {
    return std::unique_ptr<Workspace>(new Space(layout_));
  }

  void predict(const Dataset& data, std::span<const RowIndex> rows, float* outputs,
               Workspace& workspace) const override {
    Slab& slab = static_cast<Space&>(workspace).slab;
    for (std::size_t first = 0; first < rows.size(); first += block_rows) {
      const Range block = {0, std::min(block_rows, rows.size() - first)};
      gather_block(layout_, data, rows.data() + first, block, slab);
      forward_block(layout_, weights_.data(), block, slab, nullptr);
      for (std::size_t row = 0; row < block.end; ++row) {
        for (std::size_t k = 0; k < slab.outputs.rows; ++k)
          *outputs++ = *slab.at(slab.outputs, k, row);
      }
    }
  }

 private:
  struct Space final : Workspace {
    explicit Space(const WeightLayout& layout) : slab(layout, block_rows, false) {}
    Slab slab;
  };

  WeightLayout layout_;
  Buffer<float> weights_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
