#include "backend/reference/chain.h"

#include "backend/reference/functions.h"

namespace sprat::reference {
namespace {

Point activate(Activation activation, double x) {
  constexpr double selu_alpha = 1.6732632423543772;
  constexpr double selu_scale = 1.0507009873554805;
  switch (activation) {
    case Activation::sigmoid: return sigmoid(x);
    case Activation::tanh: return tanh(x);
    case Activation::relu: return relu(x);
    case Activation::silu: return silu(x);
    case Activation::gelu: return gelu(x);
    case Activation::selu: return elu(x, selu_alpha, selu_scale, 1);
    case Activation::identity: break;
  }
  return {x, 1};
}

/// Calls `visit(offset in the weight, share)` for each row of the tables that `positions` read.
void for_each_read(const Network& network, const Numbers& positions, const auto& visit) {
  const std::size_t width = network.shapes()[0].outputs;
  std::size_t first_row = 0;
  auto position = positions.begin();
  for (const Embedding& table : network.embeddings()) {
    for (std::size_t input = 0; input < table.inputs(); ++input) {
      table.read(static_cast<float>(*position++),
                 [&](std::size_t row, double share) { visit((first_row + row) * width, share); });
    }
    first_row += table.rows;
  }
}

}  // namespace

ChainPass::ChainPass(const Network& network, std::span<const ChainLayer> layers,
                     const float* inputs, std::size_t position)
    : network_(network), layers_(layers), position_(position) {
  inputs_.emplace_back(inputs, inputs + network.inputs());
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    Numbers& sums = sums_.emplace_back(layers[layer].bias.begin(), layers[layer].bias.end());
    if (is_embedding(layer)) {
      for_each_read(network, inputs_[layer], [&](std::size_t at, double share) {
        add_scaled(sums, share, layers[layer].weight.subspan(at));
      });
    } else {
      matrix(layer).forward(inputs_[layer], sums);
    }
    if (layer + 1 == layers.size()) break;
    Numbers& units = inputs_.emplace_back(sums.size());
    for (std::size_t i = 0; i < units.size(); ++i)
      units[i] = activate(network.chain().activation, sums[i]).value * dropout_factor(layer, i);
  }
}

void ChainPass::backward(Numbers gradient) const {
  for (std::size_t layer = layers_.size(); layer-- > 0;) {
    const ChainLayer& own = layers_[layer];
    for (std::size_t i = 0; layer + 1 < layers_.size() && i < gradient.size(); ++i) {
      gradient[i] *= dropout_factor(layer, i);
      gradient[i] *= activate(network_.chain().activation, sums_[layer][i]).slope;
    }
    add_scaled(own.bias_gradient, 1, gradient);
    Numbers earlier(inputs_[layer].size());
    if (is_embedding(layer)) {
      for_each_read(network_, inputs_[layer], [&](std::size_t at, double share) {
        add_scaled(own.weight_gradient.subspan(at), share, gradient);
      });
    } else {
      matrix(layer).backward(inputs_[layer], gradient, earlier, own.weight_gradient);
    }
    gradient = std::move(earlier);
  }
}

WeightMatrix ChainPass::matrix(std::size_t layer) const {
  const LayerShape& shape = network_.shapes()[layer];
  return {layers_[layer].weight, shape.inputs, shape.outputs, true};
}

double ChainPass::dropout_factor(std::size_t layer, std::size_t unit) const {
  return layers_[layer].dropout.factor(position_ * sums_[layer].size() + unit);
}

}  // namespace sprat::reference
