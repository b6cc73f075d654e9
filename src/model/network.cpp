#include "model/network.h"

#include <cmath>

namespace sprat {

Network::Network(DenseChain chain, ObjectivePtr loss)
    : objective(std::move(loss)), chain_(std::move(chain)) {
  for (std::size_t layer = 0; layer + 1 < chain_.widths.size(); ++layer) {
    LayerShape shape = {chain_.widths[layer], chain_.widths[layer + 1], chain_.widths[layer]};
    std::size_t rows_read = shape.inputs;
    if (layer == 0 && !chain_.embeddings.empty()) {
      shape.weight_rows = 0;
      for (const Embedding& table : chain_.embeddings) {
        shape.weight_rows += table.rows;
        if (table.interpolated) ++rows_read;
        rows_read -= table.slots / 2;  // About half of them are empty.
      }
    }
    const auto units = static_cast<double>(shape.outputs);
    parameter_count_ += (static_cast<double>(shape.weight_rows) + 1) * units;
    products_ += static_cast<double>(rows_read) * units;
    shapes_.push_back(shape);
  }
}

Parameters textbook_parameters(const Network& network, std::uint64_t seed) {
  Random random(seed);
  Parameters parameters;
  for (const LayerShape& shape : network.shapes()) {
    const double bound = 1 / std::sqrt(static_cast<double>(shape.inputs));
    const auto draw = [&](std::size_t count) {
      std::vector<float> values(count);
      for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
      return values;
    };
    parameters.push_back({draw(shape.weights()), draw(shape.outputs)});
  }
  return parameters;
}

bool all_finite(const Parameters& parameters) {
  const auto finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(parameters, [&](const LayerParameters& layer) {
    return std::ranges::all_of(layer.weight, finite) && std::ranges::all_of(layer.bias, finite);
  });
}

}  // namespace sprat
