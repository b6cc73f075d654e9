#include "backend/state.h"

namespace sprat {

std::string entry_of(const TrainerSetup& setup, const std::string& key) {
  const auto found = setup.find(key);
  return found == setup.end() ? "" : found->second;
}

std::size_t first_trained_rows(const Job& job) {
  if (job.bases.empty()) return job.network.inputs();
  std::size_t terms = 0;
  for (const Basis& basis : job.bases) terms += basis.terms;
  return terms;
}

std::size_t variable_count(const Job& job) {
  const std::vector<std::size_t>& widths = job.network.widths;
  std::size_t count = job.bases.size();
  for (std::size_t layer = 0; layer < job.network.layers(); ++layer)
    count += ((layer == 0 ? first_trained_rows(job) : widths[layer]) + 1) * widths[layer + 1];
  return count;
}

std::vector<float> flatten(const Parameters& parameters) {
  std::vector<float> values;
  for (const Layer& layer : parameters) {
    values.insert(values.end(), layer.weight.begin(), layer.weight.end());
    values.insert(values.end(), layer.bias.begin(), layer.bias.end());
  }
  return values;
}

Parameters unflatten(const float* values, const Network& network, std::size_t first_rows) {
  Parameters parameters;
  for (std::size_t layer = 0; layer < network.layers(); ++layer) {
    const std::size_t outputs = network.widths[layer + 1];
    const float* bias = values + (layer == 0 ? first_rows : network.widths[layer]) * outputs;
    parameters.push_back({{values, bias}, {bias, bias + outputs}});
    values = bias + outputs;
  }
  return parameters;
}

}  // namespace sprat
