// Where the tiled engine keeps weights and activations, and which kernels each layer gets. That
// depends on the job alone, and never on the threads.
#if defined(SPRAT_CPU_TILED_LAYOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_TILED_LAYOUT_INL_H
#undef SPRAT_CPU_TILED_LAYOUT_INL_H
#else
#define SPRAT_CPU_TILED_LAYOUT_INL_H
#endif

#include <vector>

#include "backend/cpu/embedding-inl.h"
#include "backend/cpu/engine.h"
#include "backend/cpu/left_factor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Rows go through all layers in blocks of this many, which stay in the cache meanwhile.
/// It is a multiple of the tile's height and of every vector's length.
inline constexpr std::size_t block_rows = 48;

/// How a hidden layer multiplies in training.
enum class Method {
  plain,        ///< Densely, or skipping zeros, to the same effect.
  subset_sums,  ///< On the way back, and for the gradient.
  bfloat16,
};

/// Where a network's weights lie in their buffer. A hidden layer's matrix is inputs × outputs. The
/// last layer, the head, often has one output, too few for a vector: its matrix is outputs ×
/// inputs, and its results have a row of data in each lane, as the loss wants them.
struct WeightLayout {
  /// For prediction there is no `job`.
  explicit WeightLayout(const Network& network, const Job* job = nullptr)
      : chain(network.chain()), embeddings(chain.embeddings), head(network.shapes().size() - 1) {
    for (std::size_t layer = 0; layer <= head; ++layer) {
      const std::size_t inputs = network.shapes()[layer].weight_rows;
      const std::size_t outputs = chain.widths[layer + 1];
      weights.push_back(layer == head         ? arena.panels(outputs, inputs)
                        : is_embedding(layer) ? arena.row_major(inputs, outputs)
                                              : arena.panels(inputs, outputs));
      biases.push_back(arena.row_major(1, outputs));
      methods.push_back(job != nullptr ? method_for(layer, *job) : Method::plain);
      // A layer's inputs are its own left factor, and their gradient is that of the layer before.
      has_pattern.push_back(
          layer > 0 && (can_skip(layer, outputs) || methods[layer - 1] == Method::subset_sums ||
                        (job != nullptr && can_skip(layer - 1, chain.widths[layer - 1]))));
    }
  }

  bool is_embedding(std::size_t layer) const { return layer == 0 && embeddings.terms > 0; }
  bool is_relu() const { return chain.activation == Activation::relu; }

  /// Whether a product of this layer with so many `columns` could skip zeros.
  bool can_skip(std::size_t layer, std::size_t columns) const {
    return is_relu() && layer < head && !is_embedding(layer) && sparse_width() > 0 &&
           round_up(columns, lanes) >= sparse_width();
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
  std::vector<Method> methods;
  std::vector<bool> has_pattern;  ///< Whether the zeros among a layer's inputs are recorded.

 private:
  /// Both other methods first prepare a factor, which small sizes do not repay.
  Method method_for(std::size_t layer, const Job& job) const {
    const std::size_t inputs = chain.widths[layer];
    const std::size_t outputs = chain.widths[layer + 1];
    if (layer == head || is_embedding(layer)) return Method::plain;
    if (job.precision == Precision::bf16 && panel_width == Runs<float>::length && has_bfloat16() &&
        is_worth_rounding(inputs, outputs, job.batch_size))
      return Method::bfloat16;
    const bool feeds_one_output = layer + 1 == head && chain.widths.back() == 1;
    return is_relu() && feeds_one_output && job.batch_size >= 32 && inputs >= 32 && outputs >= 32
               ? Method::subset_sums
               : Method::plain;
  }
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
      masks.emplace_back(layout.has_pattern[layer] ? rows * divide_up(width, mask_bits) : 0);
    }
    outputs = arena.panels(layout.chain.widths.back(), rows);
    buffer = working_buffer(arena.size());
  }

  Panels from(const Matrix& matrix, std::size_t row = 0, std::size_t column = 0) {
    return matrix.in(buffer.data()).from(row, column);
  }
  float* at(const Matrix& matrix, std::size_t row, std::size_t column) {
    return buffer.data() + matrix.at(row, column);
  }

  /// Of `values[layer]` and `deltas[layer]` alike.
  Pattern pattern(std::size_t layer) {
    return masks[layer].empty() ? Pattern() : Pattern{masks[layer].data(), values[layer].rows};
  }

  Buffer<float> buffer;
  Buffer<Term> terms;
  std::vector<const float*> positions;  ///< In their place, each row of data.
  std::vector<Buffer<Mask>> masks;
  std::vector<Matrix> values;  ///< Each layer's inputs.
  /// Their slopes, until the backward pass makes gradients of them. A ReLU's are not kept.
  std::vector<Matrix> deltas;
  Matrix outputs;  ///< Outputs × rows.
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
