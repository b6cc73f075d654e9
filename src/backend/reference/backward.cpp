// Each kind of layer, on the way back.
#include <cmath>

#include "backend/reference/functions.h"
#include "backend/reference/pass.h"
#include "model/layers.h"

namespace sprat::reference {
namespace {

struct Backward {
  graph::Value place;
  const Pass& pass;
  Gradients& gradients;
  const Matrix& out = pass.values[place];
  const Matrix& gradient = gradients.values[place];

  /// Calls `visit(row, column, its gradient)` for each element of the result.
  void each(const auto& visit) const {
    for_each_element(out, [&](std::size_t r, std::size_t c) { visit(r, c, gradient[r][c]); });
  }

  void add(std::optional<graph::TensorId> tensor, std::size_t index, double amount) const {
    if (tensor) gradients.tensors[*tensor][index] += amount;
  }

  void operator()(const graph::Input& /*layer*/) const {}

  void operator()(const graph::Broadcast& layer) const {
    each([&](std::size_t /*r*/, std::size_t c, double g) { add(layer.tensor, c, g); });
  }

  void operator()(const graph::Select& layer) const {
    each([&](std::size_t r, std::size_t c, double g) {
      gradients.values[layer.columns[c].of][r][layer.columns[c].index] += g;
    });
  }

  void operator()(const graph::Linear& layer) const {
    each([&](std::size_t /*r*/, std::size_t c, double g) { add(layer.bias, c, g); });
    const WeightMatrix matrix = pass.matrix(layer, out.columns);
    for (std::size_t r = 0; r < out.rows; ++r) {
      matrix.backward(pass.values[layer.in][r], gradient[r], gradients.values[layer.in][r],
                      gradients.tensors[layer.weight]);
    }
  }

  void operator()(const graph::Embedding& layer) const {
    const Matrix& indices = pass.values[layer.indices];
    const std::size_t width = out.columns / indices.columns;
    each([&](std::size_t r, std::size_t c, double g) {
      const auto index = static_cast<std::uint32_t>(indices[r][c / width]);
      if (index != layer.padding) add(layer.table, index * width + c % width, g);
    });
  }

  void operator()(const graph::Unary& layer) const {
    each([&](std::size_t r, std::size_t c, double g) {
      gradients.values[layer.in][r][c] += pull_back(layer, pass.values[layer.in][r][c], g);
    });
  }

  void operator()(const graph::Binary& layer) const {
    each([&](std::size_t r, std::size_t c, double g) {
      const BinaryPoint point =
          evaluate(layer.operation, pass.values[layer.left][r][c], pass.values[layer.right][r][c]);
      gradients.values[layer.left][r][c] += g * point.left_slope;
      if (layer.operation != graph::Operator::cross_entropy)
        gradients.values[layer.right][r][c] += g * point.right_slope;
    });
  }

  void operator()(const graph::Dropout& layer) const {
    const DropoutMask mask(derive_seed(pass.seed, place), layer.rate);
    each([&](std::size_t r, std::size_t c, double g) {
      gradients.values[layer.in][r][c] += g * mask.factor(r * out.columns + c);
    });
  }

  void operator()(const graph::BatchNorm& layer) const {
    normalization(layer, layer.training, [](std::size_t /*r*/, std::size_t c) { return c; });
  }

  void operator()(const graph::LayerNorm& layer) const {
    normalization(layer, true, [](std::size_t r, std::size_t /*c*/) { return r; });
  }

  /// `group_of(row, column)` names the elements that are standardised together. If that is by
  /// their `own_moments`, no gradient can change their mean or their variance, so both of those
  /// directions are taken out of it.
  void normalization(const auto& layer, bool own_moments, const auto& group_of) const {
    const Matrix& in = pass.values[layer.in];
    const std::vector<Standardization>& groups = pass.standardizations[place];
    const auto count = static_cast<double>(out.numbers.size()) / static_cast<double>(groups.size());
    Numbers along_mean(groups.size());
    Numbers along_variance(groups.size());
    each([&](std::size_t r, std::size_t c, double g) {
      const std::size_t group = group_of(r, c);
      const double unit = groups[group](in[r][c]);
      add(layer.weight, c, g * unit);
      add(layer.bias, c, g);
      along_mean[group] += g * pass.element(layer.weight, c, 1) / count;
      along_variance[group] += g * pass.element(layer.weight, c, 1) * unit / count;
    });
    each([&](std::size_t r, std::size_t c, double g) {
      const std::size_t group = group_of(r, c);
      double rest = g * pass.element(layer.weight, c, 1);
      if (own_moments) rest -= along_mean[group] + along_variance[group] * groups[group](in[r][c]);
      gradients.values[layer.in][r][c] += rest * groups[group].scale;
    });
  }

  void operator()(const graph::Softmax& layer) const {
    Numbers totals(out.rows);
    each([&](std::size_t r, std::size_t c, double g) {
      totals[r] += layer.logarithm ? g : g * out[r][c];
    });
    each([&](std::size_t r, std::size_t c, double g) {
      gradients.values[layer.in][r][c] +=
          layer.logarithm ? g - std::exp(out[r][c]) * totals[r] : out[r][c] * (g - totals[r]);
    });
  }

  void operator()(const graph::Sum& layer) const {
    each([&](std::size_t r, std::size_t /*c*/, double g) {
      for (double& element : gradients.values[layer.in][r]) element += g;
    });
  }

  void operator()(const graph::Pick& layer) const {
    each([&](std::size_t r, std::size_t /*c*/, double g) {
      const double index = pass.values[layer.index][r][0];
      if (index != layer.ignored)
        gradients.values[layer.in][r][static_cast<std::size_t>(index)] += g;
    });
  }
};

}  // namespace

void backward_layer(const graph::Layer& layer, graph::Value place, const Pass& pass,
                    Gradients& gradients) {
  std::visit(Backward{place, pass, gradients}, layer.operation);
}

}  // namespace sprat::reference
