// Each kind of layer, on the way forward.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/reference/functions.h"
#include "backend/reference/pass.h"
#include "model/layers.h"

namespace sprat::reference {
namespace {

bool is_index(double index, std::size_t count) {
  return index >= 0 && index < static_cast<double>(count) && index == std::trunc(index);
}

bool is_probability(double x) { return x >= 0 && x <= 1; }

double sum_of(ConstRow numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

Numbers column_of(const Matrix& matrix, std::size_t column) {
  Numbers numbers(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) numbers[row] = matrix[row][column];
  return numbers;
}

struct Moments {
  double mean = 0;
  double variance = 0;  ///< Biased.

  Standardization standardization(double epsilon) const {
    return {mean, 1 / std::sqrt(variance + epsilon)};
  }
};

Moments moments_of(ConstRow numbers) {
  const auto count = static_cast<double>(numbers.size());
  Moments moments = {sum_of(numbers) / count};
  for (const double x : numbers)
    moments.variance += (x - moments.mean) * (x - moments.mean) / count;
  return moments;
}

struct Forward {
  const GraphBatch& batch;
  Pass& pass;
  Matrix out;
  std::vector<Standardization> standardizations;
  bool fault = false;

  /// Sets each element to `formula(row, column)`.
  void fill(const auto& formula) {
    for_each_element(out, [&](std::size_t r, std::size_t c) { out[r][c] = formula(r, c); });
  }

  /// It is a fault unless the condition holds.
  bool check(bool condition) {
    fault = fault || !condition;
    return condition;
  }

  void operator()(const graph::Input& layer) {
    const BatchSource& source = batch.sources[layer.source];
    fill([&](std::size_t r, std::size_t c) {
      const std::size_t row = batch.chosen != nullptr ? batch.chosen[r] : r;
      return source.data[row * source.stride + c];
    });
  }

  void operator()(const graph::Broadcast& layer) {
    fill([&](std::size_t /*r*/, std::size_t c) { return pass.tensors[layer.tensor][c]; });
  }

  void operator()(const graph::Select& layer) {
    fill([&](std::size_t r, std::size_t c) {
      return pass.values[layer.columns[c].of][r][layer.columns[c].index];
    });
  }

  void operator()(const graph::Linear& layer) {
    fill([&](std::size_t /*r*/, std::size_t c) { return pass.element(layer.bias, c, 0); });
    for (std::size_t r = 0; r < out.rows; ++r)
      pass.matrix(layer, out.columns).forward(pass.values[layer.in][r], out[r]);
  }

  void operator()(const graph::Embedding& layer) {
    const Matrix& indices = pass.values[layer.indices];
    const std::size_t width = out.columns / indices.columns;
    fill([&](std::size_t r, std::size_t c) {
      const double index = indices[r][c / width];
      if (!check(is_index(index, layer.rows))) return 0.0;
      return pass.tensors[layer.table][static_cast<std::size_t>(index) * width + c % width];
    });
  }

  void operator()(const graph::Unary& layer) {
    const Matrix& in = pass.values[layer.in];
    fill([&](std::size_t r, std::size_t c) { return evaluate(layer, in[r][c]).value; });
  }

  void operator()(const graph::Binary& layer) {
    fill([&](std::size_t r, std::size_t c) {
      const double x = pass.values[layer.left][r][c];
      const double y = pass.values[layer.right][r][c];
      if (layer.operation == graph::Operator::cross_entropy)
        check(is_probability(x) && is_probability(y));
      return evaluate(layer.operation, x, y).value;
    });
  }

  void operator()(const graph::Dropout& layer) {
    const Matrix& in = pass.values[layer.in];
    const DropoutMask mask(derive_seed(pass.seed, pass.values.size()), layer.rate);
    fill([&](std::size_t r, std::size_t c) { return in[r][c] * mask.factor(r * in.columns + c); });
  }

  void operator()(const graph::BatchNorm& layer) {
    const Matrix& in = pass.values[layer.in];
    for (std::size_t c = 0; c < in.columns; ++c) {
      const Moments moments = layer.training ? moments_of(column_of(in, c))
                                             : Moments{pass.tensors[layer.running->mean][c],
                                                       pass.tensors[layer.running->variance][c]};
      standardizations.push_back(moments.standardization(layer.epsilon));
      if (!layer.training || !layer.running) continue;
      const auto move = [&](graph::TensorId statistic, double target) {
        double& running = pass.tensors[statistic][c];
        running = in_float32((1 - layer.momentum) * running + layer.momentum * target);
      };
      const auto count = static_cast<double>(in.rows);
      move(layer.running->mean, moments.mean);
      move(layer.running->variance, moments.variance * count / (count - 1));
    }
    fill([&](std::size_t r, std::size_t c) {
      return scale_and_shift(layer, c, standardizations[c](in[r][c]));
    });
  }

  void operator()(const graph::LayerNorm& layer) {
    const Matrix& in = pass.values[layer.in];
    for (std::size_t r = 0; r < in.rows; ++r)
      standardizations.push_back(moments_of(in[r]).standardization(layer.epsilon));
    fill([&](std::size_t r, std::size_t c) {
      return scale_and_shift(layer, c, standardizations[r](in[r][c]));
    });
  }

  double scale_and_shift(const auto& layer, std::size_t column, double x) const {
    return x * pass.element(layer.weight, column, 1) + pass.element(layer.bias, column, 0);
  }

  void operator()(const graph::Softmax& layer) {
    for (std::size_t r = 0; r < out.rows; ++r) {
      const ConstRow in = pass.values[layer.in][r];
      const double largest = *std::ranges::max_element(in);
      double total = 0;
      for (const double x : in) total += std::exp(x - largest);
      total = in_float32(total);  // It decides where a probability reaches 1.
      for (std::size_t c = 0; c < in.size(); ++c) {
        const double x = in[c] - largest;
        out[r][c] = layer.logarithm ? x - std::log(total) : std::exp(x) / total;
      }
    }
  }

  void operator()(const graph::Sum& layer) {
    fill([&](std::size_t r, std::size_t /*c*/) { return sum_of(pass.values[layer.in][r]); });
  }

  void operator()(const graph::Pick& layer) {
    const Matrix& in = pass.values[layer.in];
    fill([&](std::size_t r, std::size_t /*c*/) {
      const double index = pass.values[layer.index][r][0];
      if (index == layer.ignored || !check(is_index(index, in.columns))) return 0.0;
      return in[r][static_cast<std::size_t>(index)];
    });
  }
};

}  // namespace

bool forward_layer(const graph::Layer& layer, const GraphBatch& batch, Pass& pass) {
  Forward forward = {batch, pass, Matrix(batch.rows, layer.width)};
  std::visit(forward, layer.operation);
  for (double& number : forward.out.numbers) number = in_float32(number);
  pass.values.push_back(std::move(forward.out));
  pass.standardizations.push_back(std::move(forward.standardizations));
  return !forward.fault;
}

}  // namespace sprat::reference
