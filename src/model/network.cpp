#include "model/network.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace sprat {

std::size_t Network::weight_rows(std::size_t layer) const {
  if (layer > 0 || embeddings.empty()) return widths[layer];
  std::size_t rows = 0;
  for (const Embedding& embedding : embeddings) rows += embedding.rows;
  return rows;
}

double Network::parameter_count() const {
  double count = 0;
  for (std::size_t layer = 0; layer < layers(); ++layer) {
    count += (static_cast<double>(weight_rows(layer)) + 1) * static_cast<double>(widths[layer + 1]);
  }
  return count;
}

double Network::products_per_row() const {
  const auto second_rows = std::ranges::count_if(embeddings, &Embedding::interpolated);
  double count = static_cast<double>(second_rows) * static_cast<double>(widths[1]);
  for (std::size_t layer = 0; layer < layers(); ++layer) {
    count += static_cast<double>(widths[layer]) * static_cast<double>(widths[layer + 1]);
  }
  return count;
}

Parameters textbook_parameters(const Network& network, std::uint64_t seed) {
  Random random(seed);
  Parameters parameters(network.layers());
  for (std::size_t layer = 0; layer < network.layers(); ++layer) {
    const double bound = 1 / std::sqrt(static_cast<double>(network.widths[layer]));
    const auto draw = [&] { return static_cast<float>(random.uniform(-bound, bound)); };
    parameters[layer].weight.resize(network.weight_rows(layer) * network.widths[layer + 1]);
    parameters[layer].bias.resize(network.widths[layer + 1]);
    std::ranges::generate(parameters[layer].weight, draw);
    std::ranges::generate(parameters[layer].bias, draw);
  }
  return parameters;
}

bool all_finite(const Parameters& parameters) {
  const auto finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(parameters, [&](const Layer& layer) {
    return std::ranges::all_of(layer.weight, finite) && std::ranges::all_of(layer.bias, finite);
  });
}

}  // namespace sprat
