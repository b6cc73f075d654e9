// Any network that the general path runs: a list of layers, each of which reads earlier ones.
#pragma once

#include <span>

#include "graph/layers.h"
#include "sprat/recipe.h"

namespace sprat::graph {

/// Several layers may share one. Its gradient is then the sum of theirs.
struct Tensor {
  std::size_t size = 0;
  bool trainable = false;
};

enum class Reduction : std::uint8_t {
  sum,
  mean,           ///< Divided by the batch's rows.
  weighted_mean,  ///< Divided by the sum of all elements of `weights`, which gets no gradient.
};

/// A part of the loss: `scale` times the sum of all elements of `value`, reduced.
struct LossTerm {
  Value value = 0;
  double scale = 1;
  Reduction reduction = Reduction::mean;
  Value weights = 0;
};

/// It holds for any number of rows. Every layer runs forward, even if nothing reads it.
class Graph {
 public:
  /// Fails unless all references and sizes agree, so that no back end needs to check them.
  Graph(std::vector<Layer> layers, std::vector<Tensor> tensors, std::vector<Value> outputs,
        std::vector<LossTerm> loss, Precision precision = Precision::float32);

  const std::vector<Layer>& layers() const { return layers_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  const std::vector<Value>& outputs() const { return outputs_; }
  const std::vector<LossTerm>& loss() const { return loss_; }
  /// Of the products in a `Linear`. A back end may be more precise.
  Precision precision() const { return precision_; }

  std::size_t width(Value value) const { return layers_[value].width; }
  /// The width of each of a batch's arrays. Each is read by exactly one `Input`.
  const std::vector<std::size_t>& sources() const { return sources_; }

  /// Whether a gradient reaches it from the loss or an output, and leads on to a trainable tensor
  /// or a differentiable input. A backward pass skips every other layer.
  bool needs_gradient(Value value) const { return needs_gradient_[value]; }
  /// How often later layers, the outputs and the loss name it. A `Select` counts once.
  std::size_t readers(Value value) const { return readers_[value]; }

  /// Roughly, the multiplications that one row costs on the way forward.
  double products_per_row() const { return products_; }

 private:
  void find_gradients();

  std::vector<Layer> layers_;
  std::vector<Tensor> tensors_;
  std::vector<Value> outputs_;
  std::vector<LossTerm> loss_;
  Precision precision_;
  std::vector<std::size_t> sources_;
  std::vector<bool> needs_gradient_;
  std::vector<std::size_t> readers_;
  double products_ = 0;
};

/// The values that a layer reads.
std::vector<Value> operands(const Layer& layer);
/// Those of them that its gradient passes to.
std::vector<Value> differentiable_operands(const Layer& layer);
/// The tensors that its gradient passes to, if they are trainable.
std::vector<TensorId> parameters(const Layer& layer);

}  // namespace sprat::graph
