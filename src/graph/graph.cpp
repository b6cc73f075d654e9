#include "graph/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace sprat::graph {
namespace {

template <typename Kind, typename... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

/// Whether one layer's sizes agree with those of what it reads.
struct SizeCheck {
  std::span<const Layer> earlier;
  std::span<const Tensor> tensors;
  std::size_t width;

  std::size_t of(Value value) const { return earlier[value].width; }
  bool has(std::optional<TensorId> tensor, std::size_t size) const {
    return !tensor || (*tensor < tensors.size() && tensors[*tensor].size == size);
  }

  bool operator()(const Input& /*input*/) const { return true; }
  bool operator()(const Broadcast& layer) const { return has(layer.tensor, width); }
  bool operator()(const Select& layer) const {
    const auto exists = [this](Column column) { return column.index < of(column.of); };
    return layer.columns.size() == width && std::ranges::all_of(layer.columns, exists);
  }
  bool operator()(const Linear& layer) const {
    return has(layer.weight, of(layer.in) * width) && has(layer.bias, width);
  }
  bool operator()(const Embedding& layer) const {
    constexpr std::uint32_t exact_in_a_float = 1 << 24;
    const std::size_t columns = of(layer.indices);
    return width % columns == 0 && layer.rows <= exact_in_a_float &&
           has(layer.table, layer.rows * (width / columns));
  }
  bool operator()(const Unary& layer) const { return of(layer.in) == width; }
  bool operator()(const Binary& layer) const {
    return of(layer.left) == width && of(layer.right) == width;
  }
  bool operator()(const Dropout& layer) const {
    return of(layer.in) == width && layer.rate >= 0 && layer.rate < 1;
  }
  bool operator()(const BatchNorm& layer) const {
    return of(layer.in) == width && has(layer.weight, width) && has(layer.bias, width) &&
           (layer.running ? has(layer.running->mean, width) && has(layer.running->variance, width)
                          : layer.training);
  }
  bool operator()(const LayerNorm& layer) const {
    return of(layer.in) == width && has(layer.weight, width) && has(layer.bias, width);
  }
  bool operator()(const Softmax& layer) const { return of(layer.in) == width; }
  bool operator()(const Sum& /*sum*/) const { return width == 1; }
  bool operator()(const Pick& layer) const { return width == 1 && of(layer.index) == 1; }
};

void require(bool holds, std::string_view what) {
  if (!holds) fail(fmt::format("the graph is malformed: {}.", what));
}

}  // namespace

std::vector<Value> operands(const Layer& layer) {
  const auto list = []<typename Kind>(const Kind& kind) -> std::vector<Value> {
    if constexpr (OneOf<Kind, Input, Broadcast>) {
      return {};
    } else if constexpr (OneOf<Kind, Select>) {
      std::vector<Value> values(kind.columns.size());
      std::ranges::transform(kind.columns, values.begin(), &Column::of);
      std::ranges::sort(values);
      values.erase(std::unique(values.begin(), values.end()), values.end());
      return values;
    } else if constexpr (OneOf<Kind, Embedding>) {
      return {kind.indices};
    } else if constexpr (OneOf<Kind, Binary>) {
      return {kind.left, kind.right};
    } else if constexpr (OneOf<Kind, Pick>) {
      return {kind.in, kind.index};
    } else {
      return {kind.in};
    }
  };
  return std::visit(list, layer.operation);
}

std::vector<Value> differentiable_operands(const Layer& layer) {
  const auto* unary = std::get_if<Unary>(&layer.operation);
  const auto* binary = std::get_if<Binary>(&layer.operation);
  const bool stops = unary != nullptr &&
                     (unary->function == Function::truncate || unary->function == Function::detach);
  std::vector<Value> values = operands(layer);
  if (stops || (binary != nullptr && binary->operation == Operator::cross_entropy) ||
      std::holds_alternative<Embedding>(layer.operation) ||
      std::holds_alternative<Pick>(layer.operation)) {
    values.pop_back();
  }
  return values;
}

std::vector<TensorId> parameters(const Layer& layer) {
  std::vector<TensorId> tensors;
  const auto add = [&](std::optional<TensorId> tensor) {
    if (tensor) tensors.push_back(*tensor);
  };
  const auto list = [&]<typename Kind>(const Kind& kind) {
    if constexpr (OneOf<Kind, Broadcast>) {
      add(kind.tensor);
    } else if constexpr (OneOf<Kind, Embedding>) {
      add(kind.table);
    } else if constexpr (OneOf<Kind, Linear, BatchNorm, LayerNorm>) {
      add(kind.weight);
      add(kind.bias);
    }
  };
  std::visit(list, layer.operation);
  return tensors;
}

Graph::Graph(std::vector<Layer> layers, std::vector<Tensor> tensors, std::vector<Value> outputs,
             std::vector<LossTerm> loss, Precision precision)
    : layers_(std::move(layers)),
      tensors_(std::move(tensors)),
      outputs_(std::move(outputs)),
      loss_(std::move(loss)),
      precision_(precision),
      readers_(layers_.size()) {
  const auto read = [this](Value value, std::size_t limit) {
    require(value < limit, "a value is read before it is made");
    ++readers_[value];
  };
  for (std::size_t place = 0; place < layers_.size(); ++place) {
    const Layer& layer = layers_[place];
    for (const Value value : operands(layer)) read(value, place);
    require(
        layer.width > 0 && std::visit(SizeCheck{layers_, tensors_, layer.width}, layer.operation),
        fmt::format("the sizes of layer {} disagree", place));
    if (const auto* input = std::get_if<Input>(&layer.operation)) {
      require(input->source == sources_.size(), "the inputs are out of order");
      sources_.push_back(layer.width);
    }
    const auto* linear = std::get_if<Linear>(&layer.operation);
    products_ +=
        static_cast<double>(linear != nullptr ? tensors_[linear->weight].size : layer.width);
  }
  for (const Value value : outputs_) read(value, layers_.size());
  for (const LossTerm& term : loss_) {
    read(term.value, layers_.size());
    if (term.reduction == Reduction::weighted_mean) read(term.weights, layers_.size());
  }
  find_gradients();
}

void Graph::find_gradients() {
  std::vector<bool> leads_on;
  for (const Layer& layer : layers_) {
    const auto* input = std::get_if<Input>(&layer.operation);
    leads_on.push_back((input != nullptr && input->differentiable) ||
                       std::ranges::any_of(parameters(layer),
                                           [&](TensorId id) { return tensors_[id].trainable; }) ||
                       std::ranges::any_of(differentiable_operands(layer),
                                           [&](Value value) -> bool { return leads_on[value]; }));
  }
  needs_gradient_.resize(layers_.size());
  const auto reach = [&](Value value) { needs_gradient_[value] = leads_on[value]; };
  std::ranges::for_each(outputs_, reach);
  std::ranges::for_each(loss_, reach, &LossTerm::value);
  for (std::size_t place = layers_.size(); place-- > 0;) {
    if (needs_gradient_[place])
      std::ranges::for_each(differentiable_operands(layers_[place]), reach);
  }
}

}  // namespace sprat::graph
