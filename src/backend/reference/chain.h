// A dense chain, one row of data at a time.
#pragma once

#include "backend/reference/linear.h"
#include "model/network.h"

namespace sprat::reference {

/// To predict, only the first two are needed.
struct ChainLayer {
  ConstRow weight;
  ConstRow bias;
  Row weight_gradient;
  Row bias_gradient;
  DropoutMask dropout = {0, 0};  ///< After its activation.
};

/// The forward pass is made on construction. The network and the layers must outlive it.
class ChainPass {
 public:
  /// `position` is the row's place in its batch.
  ChainPass(const Network& network, std::span<const ChainLayer> layers, const float* inputs,
            std::size_t position = 0);

  const Numbers& outputs() const { return sums_.back(); }

  /// Adds to the layers' gradients, from that of the outputs.
  void backward(Numbers gradient) const;

 private:
  bool is_embedding(std::size_t layer) const {
    return layer == 0 && !network_.embeddings().empty();
  }
  WeightMatrix matrix(std::size_t layer) const;
  double dropout_factor(std::size_t layer, std::size_t unit) const;

  const Network& network_;
  std::span<const ChainLayer> layers_;
  std::size_t position_;
  std::vector<Numbers> inputs_;  ///< Of each layer.
  std::vector<Numbers> sums_;    ///< Of each layer, before any activation.
};

}  // namespace sprat::reference
