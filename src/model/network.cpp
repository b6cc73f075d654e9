#include "model/network.h"

namespace sprat {
namespace {

std::vector<Layer> layers_of(const DenseChain& chain) {
  std::vector<Layer> layers = {LinearLayer{chain.widths[1]}};
  if (!chain.embeddings.empty()) layers[0] = EmbeddingLayer{chain.embeddings, chain.widths[1]};
  for (const std::size_t width : std::span(chain.widths).subspan(2))
    layers.insert(layers.end(),
                  {ActivationLayer{chain.activation}, DropoutLayer{}, LinearLayer{width}});
  return layers;
}

}  // namespace

Network::Network(std::size_t inputs, std::vector<Layer> layers, ObjectivePtr loss)
    : objective(std::move(loss)), layers_(std::move(layers)), inputs_(inputs), outputs_(inputs) {
  DenseChain chain = {{inputs}, {embeddings().begin(), embeddings().end()}};
  for (const Layer& layer : layers_) {
    const auto shape = std::visit([&](const auto& kind) { return kind.shape(outputs_); }, layer);
    outputs_ = shape.outputs;
    products_ += shape.products;
    if (const auto* found = std::get_if<ActivationLayer>(&layer))
      chain.activation = found->function;
    if (!has_parameters(layer)) continue;
    shapes_.push_back(shape);
    parameter_count_ +=
        (static_cast<double>(shape.weight_rows) + 1) * static_cast<double>(outputs_);
    chain.widths.push_back(outputs_);
  }
  const std::size_t fewest_layers = chain.embeddings.empty() ? 1 : 2;
  if (shapes_.size() >= fewest_layers && layers_of(chain) == layers_) chain_ = std::move(chain);
}

Network::Network(DenseChain chain, ObjectivePtr loss)
    : Network(chain.widths[0], layers_of(chain), std::move(loss)) {
  chain_ = std::move(chain);  // Files keep the activation even where no hidden layer uses it.
}

std::span<const Embedding> Network::embeddings() const {
  const auto* first = std::get_if<EmbeddingLayer>(layers_.empty() ? nullptr : layers_.data());
  return first != nullptr ? std::span(first->tables) : std::span<const Embedding>();
}

Parameters textbook_parameters(const Network& network, std::uint64_t seed) {
  Random random(seed);
  Parameters parameters;
  const auto draw = [&]<typename Kind>(const Kind& kind) {
    if constexpr (Trainable<Kind>)
      parameters.push_back(kind.initial(network.shapes()[parameters.size()], random));
  };
  for (const Layer& layer : network.layers()) std::visit(draw, layer);
  return parameters;
}

bool all_finite(const Parameters& parameters) {
  const auto finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(parameters, [&](const LayerParameters& layer) {
    return std::ranges::all_of(layer.weight, finite) && std::ranges::all_of(layer.bias, finite);
  });
}

}  // namespace sprat
