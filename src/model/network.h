// What a network is: its shape, and the numbers that fill it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/objective.h"
#include "sprat/options.h"

namespace sprat {

/// An input that is a position in a small table of learned vectors, not a number to multiply.
/// This is a linear layer over a one-hot or piecewise-linear encoding, at the cost of one or two
/// rows however many the table has.
struct Embedding {
  std::size_t rows = 0;
  /// Position 2.25 then reads three quarters of row 2 and a quarter of row 3. Needs two rows.
  bool interpolated = false;
};

/// Fully connected layers, with the activation after all but the last.
struct Network {
  /// The inputs, each hidden layer, and the outputs.
  std::vector<std::size_t> widths;
  /// Empty, or one for each input; then there is a hidden layer, and it sums the looked-up rows.
  std::vector<Embedding> embeddings;
  Activation activation = Activation::relu;
  ObjectivePtr objective = make_objective("binary");

  std::size_t inputs() const { return widths.front(); }
  std::size_t outputs() const { return widths.back(); }
  std::size_t layers() const { return widths.size() - 1; }
  /// The rows of a layer's weight matrix: its inputs, or all embedding tables stacked.
  std::size_t weight_rows(std::size_t layer) const;
  /// Weights and biases. A double, so that absurd shapes can be counted and refused.
  double parameter_count() const;
  /// The multiplications that one row costs on the way forward.
  double products_per_row() const;
};

struct Layer {
  std::vector<float> weight;  ///< Row-major: a row for each input, a column for each output.
  std::vector<float> bias;

  bool operator==(const Layer&) const = default;
};

using Parameters = std::vector<Layer>;

/// As `nn.Linear` starts: everything uniform within 1/sqrt(inputs).
Parameters textbook_parameters(const Network& network, std::uint64_t seed);

bool all_finite(const Parameters& parameters);

}  // namespace sprat
