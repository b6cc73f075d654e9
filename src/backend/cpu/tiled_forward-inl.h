// The tiled engine's forward pass, which is also how every network predicts.

#include <array>
#include <vector>

#include "backend/cpu/tiled_layout-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// What dropout needs to know of a slab.
struct DropoutContext {
  const Member& member;
  std::uint64_t step;
  std::size_t first_row;  ///< Of the slab within its batch.
};

/// Copies the inputs of the dataset's `indices` to `rows` of the slab.
inline HWY_NOINLINE void gather_block(const WeightLayout& layout, const Dataset& data,
                                      const RowIndex* indices, Range rows, Slab& slab) {
  if (layout.is_embedding(0)) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const float* source = data.row(*indices++);
      if (slab.positions.empty()) {
        layout.embeddings.split(source, slab.terms.data() + row * layout.embeddings.terms);
      } else {
        slab.positions[row] = source;
      }
    }
    return;
  }
  const std::size_t inputs = data.inputs();
  const std::size_t stride = data.stride();
  for (std::size_t column = 0; column < inputs; column += panel_width) {
    const std::size_t width = std::min(panel_width, inputs - column);
    // The last vector runs on into the target. Products stop before it, but the head's do not.
    const auto tail = hn::FirstN(Floats(), width % lanes);
    const float* first = data.row(0) + column;
    float* to = slab.at(slab.values[0], rows.begin, column);
    for (std::size_t row = 0; row < rows.size(); ++row, to += panel_width) {
      const float* from = first + indices[row] * stride;
      SPRAT_UNROLL
      for (std::size_t at = 0; at < panel_width; at += lanes) {
        if (at + lanes <= width) {
          store(load(from + at), to + at);
        } else if (at < width) {
          store(hn::IfThenElseZero(tail, load(from + at)), to + at);
        }
      }
    }
  }
}

inline HWY_NOINLINE void forward_hidden(const WeightLayout& layout, const float* weights,
                                        std::size_t layer, Range rows, Slab& slab,
                                        const DropoutContext* dropout, Bfloat16Product* rounded) {
  const Matrix& out = slab.values[layer + 1];
  const Matrix& weight = layout.weights[layer];
  const float* bias = weights + layout.biases[layer].offset;
  const bool fused = layout.is_relu() && !layout.is_embedding(layer);
  if (layout.is_embedding(layer)) {
    const TermSum sum = {slab.terms.data(),       slab.positions.data(), layout.embeddings,
                         weights + weight.offset, weight.row_stride,     bias};
    (slab.positions.empty() ? sum_terms<> : sum_positions<>)(sum, rows, slab.buffer.data(), out, 0);
  } else {
    const Pattern pattern = layout.can_skip(layer, out.columns) ? slab.pattern(layer) : Pattern();
    const LeftFactor inputs(slab.from(slab.values[layer], rows.begin), pattern.from(rows.begin, 0),
                            rows.size(), weight.rows,
                            layout.methods[layer] == Method::bfloat16 ? rounded : nullptr);
    inputs.multiply(weight.in(weights), out.columns, slab.from(out, rows.begin),
                    {fused ? Finish::relu : Finish::store, bias});
  }
  for (std::size_t column = 0; column < out.columns; column += panel_width) {
    const Block block = out.block(rows.size(), column);
    float* values = slab.at(out, rows.begin, column);
    float* slopes = slab.at(slab.deltas[layer + 1], rows.begin, column);
    if (!fused) activate_block(layout.chain.activation, values, slopes, block);
    if (dropout != nullptr) {
      drop_block({dropout->member.layer_seed(dropout->step, layer), dropout->member.dropout},
                 {(dropout->first_row + rows.begin) * out.columns + column, out.columns, 1}, values,
                 layout.is_relu() ? nullptr : slopes, block);
    }
  }
  if (layout.has_pattern[layer + 1]) {
    mark_nonzeros(slab.from(out, rows.begin), rows.size(), out.columns,
                  slab.pattern(layer + 1).from(rows.begin, 0));
  }
}

/// `rows` starts a vector. Lanes past the last row come from whatever the slab held there.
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
      for (std::size_t layer = 0; layer < layout_.head; ++layer)
        forward_hidden(layout_, weights_.data(), layer, block, slab, nullptr, nullptr);
      forward_head(layout_, weights_.data(), block, slab);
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
