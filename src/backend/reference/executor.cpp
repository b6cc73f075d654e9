// The general path's reference: a whole graph, a layer at a time.
#include <algorithm>
#include <numeric>

#include "backend/backend.h"
#include "backend/reference/pass.h"

namespace sprat {
namespace reference {
namespace {

void write(const Numbers& numbers, float* to) {
  std::ranges::transform(numbers, to, [](double number) { return static_cast<float>(number); });
}

class GraphExecutor final : public Executor {
 public:
  explicit GraphExecutor(const graph::Graph& graph) : graph_(graph) {}

  bool forward(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed) override {
    pass_ = {seed};
    for (const graph::Variable& variable : variables)
      pass_.tensors.emplace_back(variable.value, variable.value + variable.size);
    for (const graph::Layer& layer : graph_.layers()) {
      if (!forward_layer(layer, batch, pass_)) return false;
    }
    for (const graph::Layer& layer : graph_.layers()) {
      const auto* norm = std::get_if<graph::BatchNorm>(&layer.operation);
      if (norm == nullptr || !norm->training || !norm->running) continue;
      for (const graph::TensorId id : {norm->running->mean, norm->running->variance})
        write(pass_.tensors[id], variables[id].value);
    }
    return true;
  }

  double loss() const override {
    double loss = 0;
    for (const graph::LossTerm& term : graph_.loss()) loss += factor(term) * total(term.value);
    return loss;
  }

  void read(std::size_t output, float* values) const override {
    write(pass_.values[graph_.outputs()[output]].numbers, values);
  }

  void backward(const Ends& ends, VariableSpan variables) override {
    Gradients gradients = entering(ends);
    for (auto place = static_cast<graph::Value>(graph_.layers().size()); place-- > 0;) {
      const graph::Layer& layer = graph_.layers()[place];
      if (graph_.needs_gradient(place)) backward_layer(layer, place, pass_, gradients);
      const auto* input = std::get_if<graph::Input>(&layer.operation);
      if (input != nullptr && input->differentiable && !ends.inputs.empty())
        write(gradients.values[place].numbers, ends.inputs[input->source]);
    }
    for (std::size_t id = 0; id < variables.size(); ++id) {
      if (graph_.tensors()[id].trainable) write(gradients.tensors[id], variables[id].gradient);
    }
  }

 private:
  double total(graph::Value value) const {
    const Numbers& numbers = pass_.values[value].numbers;
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
  }

  /// What each of the term's elements counts for in the loss.
  double factor(const graph::LossTerm& term) const {
    using enum graph::Reduction;
    switch (term.reduction) {
      case mean: return term.scale / static_cast<double>(pass_.values[term.value].rows);
      case weighted_mean: return term.scale / total(term.weights);
      case sum: break;
    }
    return term.scale;
  }

  /// Zeros, but for what the loss and the outputs bring.
  Gradients entering(const Ends& ends) const {
    Gradients gradients;
    for (const Numbers& tensor : pass_.tensors) gradients.tensors.emplace_back(tensor.size());
    for (const Matrix& value : pass_.values)
      gradients.values.emplace_back(value.rows, value.columns);
    for (const graph::LossTerm& term : graph_.loss()) {
      const double share = ends.loss * factor(term);
      for (double& element : gradients.values[term.value].numbers) element += share;
    }
    for (std::size_t output = 0; output < ends.outputs.size(); ++output) {
      const float* given = ends.outputs[output];
      if (given == nullptr) continue;
      for (double& element : gradients.values[graph_.outputs()[output]].numbers)
        element += *given++;
    }
    return gradients;
  }

  const graph::Graph& graph_;
  Pass pass_;
};

}  // namespace
}  // namespace reference

std::unique_ptr<Executor> Backend::executor(const graph::Graph& graph) {
  return std::make_unique<reference::GraphExecutor>(graph);
}

}  // namespace sprat
