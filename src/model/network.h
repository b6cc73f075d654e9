// What a network is: a list of layers, and the numbers that fill them.
#pragma once

#include <optional>
#include <vector>

#include "model/layers.h"
#include "model/objective.h"

namespace sprat {

/// Linear layers, with one activation and then dropout after all but the last. This is the list
/// that the fused kernels run, and that files store.
struct DenseChain {
  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  /// Empty, or one for each input; then the first layer is an embedding layer, and not the last.
  std::vector<Embedding> embeddings;
  Activation activation = Activation::relu;

  std::size_t units() const {
    return std::accumulate(widths.begin(), widths.end(), std::size_t{0});
  }
};

class Network {
 public:
  Network() = default;
  /// An embedding layer may only come first, and has a table for each input.
  Network(std::size_t inputs, std::vector<Layer> layers, ObjectivePtr loss);
  explicit Network(DenseChain chain, ObjectivePtr loss = make_objective("binary"));

  const std::vector<Layer>& layers() const { return layers_; }
  /// Of the layers that have parameters, as in `Parameters`.
  const std::vector<LayerShape>& shapes() const { return shapes_; }
  std::size_t inputs() const { return inputs_; }
  std::size_t outputs() const { return outputs_; }
  /// The first layer's tables, if it has any.
  std::span<const Embedding> embeddings() const;

  bool is_chain() const { return chain_.has_value(); }
  /// Throws for any other list.
  const DenseChain& chain() const { return chain_.value(); }

  /// Weights and biases. A double, so that absurd shapes can be counted and refused.
  double parameter_count() const { return parameter_count_; }
  /// The multiplications that one row costs on the way forward.
  double products_per_row() const { return products_; }

  ObjectivePtr objective;

 private:
  std::vector<Layer> layers_;
  std::vector<LayerShape> shapes_;
  std::optional<DenseChain> chain_;
  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
  double parameter_count_ = 0;
  double products_ = 0;
};

/// An entry for each layer that has any.
using Parameters = std::vector<LayerParameters>;

/// Each layer's own initial values, which are PyTorch's.
Parameters textbook_parameters(const Network& network, std::uint64_t seed);

bool all_finite(const Parameters& parameters);

}  // namespace sprat
