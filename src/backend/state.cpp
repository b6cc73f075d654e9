#include "backend/state.h"

#include <algorithm>

namespace sprat {

std::string entry_of(const TrainerSetup& setup, const std::string& key) {
  const auto found = setup.find(key);
  return found == setup.end() ? "" : found->second;
}

std::vector<LayerShape> trained_shapes(const Job& job) {
  std::vector<LayerShape> shapes = job.network.shapes();
  if (!job.bases.empty()) shapes[0].weight_rows = 0;
  for (const Basis& basis : job.bases) shapes[0].weight_rows += basis.terms;
  return shapes;
}

std::size_t variable_count(const Job& job) {
  std::size_t count = job.bases.size();
  for (const LayerShape& shape : trained_shapes(job)) count += shape.weights() + shape.outputs;
  return count;
}

std::vector<float> flatten(const Parameters& parameters, std::size_t scales) {
  std::vector<float> values;
  for (const LayerParameters& layer : parameters) {
    values.insert(values.end(), layer.weight.begin(), layer.weight.end());
    values.insert(values.end(), layer.bias.begin(), layer.bias.end());
  }
  values.resize(values.size() + scales, 1.0F);
  return values;
}

std::vector<float> starting_values(const Job& job, const Member& member) {
  std::vector<float> values = flatten(member.start, job.bases.size());
  std::ranges::copy(member.start_scales, values.end() - std::ssize(job.bases));
  return values;
}

Parameters unflatten(const float* values, std::span<const LayerShape> shapes) {
  Parameters parameters;
  for (const LayerShape& shape : shapes) {
    const float* bias = values + shape.weights();
    parameters.push_back({{values, bias}, {bias, bias + shape.outputs}});
    values = bias + shape.outputs;
  }
  return parameters;
}

}  // namespace sprat
