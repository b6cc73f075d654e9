// One batch on its way through a graph. Each layer works in double precision, and then its result
// is rounded to float32, so that it saturates, overflows and meets a kink where PyTorch's does.
#pragma once

#include "backend/general.h"
#include "backend/reference/linear.h"

namespace sprat::reference {

/// Row-major.
struct Matrix {
  Matrix() = default;
  Matrix(std::size_t height, std::size_t width)
      : rows(height), columns(width), numbers(height * width) {}

  Row operator[](std::size_t row) { return {&numbers[row * columns], columns}; }
  ConstRow operator[](std::size_t row) const { return {&numbers[row * columns], columns}; }

  std::size_t rows = 0;
  std::size_t columns = 0;
  Numbers numbers;
};

/// Calls `visit(row, column)` for each element.
void for_each_element(const Matrix& matrix, const auto& visit) {
  for (std::size_t row = 0; row < matrix.rows; ++row)
    for (std::size_t column = 0; column < matrix.columns; ++column) visit(row, column);
}

/// What a normalisation takes from each column or row, and then multiplies it by.
struct Standardization {
  double mean = 0;
  double scale = 1;

  double operator()(double x) const { return (x - mean) * scale; }
};

struct Pass {
  std::uint64_t seed = 0;
  /// Copies, so that a fault leaves the running statistics as they were.
  std::vector<Numbers> tensors;
  std::vector<Matrix> values;
  /// For each layer. Empty unless it is a normalisation.
  std::vector<std::vector<Standardization>> standardizations;

  double element(std::optional<graph::TensorId> tensor, std::size_t index, double absent) const {
    return tensor ? tensors[*tensor][index] : absent;
  }

  WeightMatrix matrix(const graph::Linear& layer, std::size_t width) const {
    return {tensors[layer.weight], values[layer.in].columns, width, layer.transposed};
  }
};

/// In the shapes of a pass's own.
struct Gradients {
  std::vector<Numbers> tensors;
  std::vector<Matrix> values;
};

/// Appends the result of the graph's next layer. False after a fault.
bool forward_layer(const graph::Layer& layer, const GraphBatch& batch, Pass& pass);

/// Adds to the gradients of all that the layer at `place` reads, from its own.
void backward_layer(const graph::Layer& layer, graph::Value place, const Pass& pass,
                    Gradients& gradients);

}  // namespace sprat::reference
