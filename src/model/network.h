// The networks that sprat designs, trains in its fused kernels and stores, and the numbers that
// fill them. Any other network is a `graph::Graph`.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "model/layers.h"
#include "model/objective.h"
#include "sprat/options.h"

namespace sprat {

/// Linear layers, with one activation and then dropout after all but the last. A layer's weight has
/// a row for each input.
struct DenseChain {
  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  /// Empty, or they take all the inputs in turn. The first layer, which is then not the last, sums
  /// what each input reads from its table, and its weight is the tables, stacked. That equals a
  /// linear layer over a sparse encoding, at the cost of one or two rows for each input.
  std::vector<Embedding> embeddings;
  Activation activation = Activation::relu;

  std::size_t units() const {
    return std::accumulate(widths.begin(), widths.end(), std::size_t{0});
  }
};

class Network {
 public:
  Network() = default;
  explicit Network(DenseChain chain, ObjectivePtr loss = make_objective("binary"));

  const DenseChain& chain() const { return chain_; }
  const std::vector<LayerShape>& shapes() const { return shapes_; }
  std::size_t inputs() const { return shapes_.empty() ? 0 : shapes_.front().inputs; }
  std::size_t outputs() const { return shapes_.empty() ? 0 : shapes_.back().outputs; }
  std::span<const Embedding> embeddings() const { return chain_.embeddings; }

  /// Weights and biases. A double, so that absurd shapes can be counted and refused.
  double parameter_count() const { return parameter_count_; }
  /// The multiplications that one row costs on the way forward.
  double products_per_row() const { return products_; }

  ObjectivePtr objective;

 private:
  DenseChain chain_;
  std::vector<LayerShape> shapes_;
  double parameter_count_ = 0;
  double products_ = 0;
};

/// An entry for each layer.
using Parameters = std::vector<LayerParameters>;

/// As `nn.Linear` starts: everything uniform within 1/sqrt(inputs).
Parameters textbook_parameters(const Network& network, std::uint64_t seed);

bool all_finite(const Parameters& parameters);

}  // namespace sprat
