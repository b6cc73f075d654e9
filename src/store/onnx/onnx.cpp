#include "store/onnx.h"

#include <nlohmann/json.hpp>
#include <numbers>

#include "base/text.h"
#include "store/onnx/encoding.h"
#include "system/files.h"

namespace sprat::store {
namespace onnx {
namespace {

std::size_t first_units(const Bag& bag) {
  return bag.members.size() * bag.network.chain().widths[1];
}

/// The product is rows × (bags × members × units): all members' first layers side by side.
Traced trace_first_layers(Graph& graph, const ModelData& model) {
  const std::size_t rows = model.bags.front().network.shapes().front().weight_rows;
  std::vector<float> weights;
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Bag& bag : model.bags) {
      const std::size_t width = bag.network.chain().widths[1];
      for (const Parameters& member : bag.members) {
        const float* own = member[0].weight.data() + row * width;
        weights.insert(weights.end(), own, own + width);
      }
    }
  }
  std::size_t units = 0;
  for (const Bag& bag : model.bags) units += first_units(bag);
  return trace_encoding(graph, model, weights, units);
}

Value activate(Graph& graph, Activation activation, const Value& z) {
  switch (activation) {
    case Activation::sigmoid: return graph.apply("Sigmoid", {z});
    case Activation::tanh: return graph.apply("Tanh", {z});
    case Activation::relu: return graph.apply("Relu", {z});
    case Activation::selu: return graph.apply("Selu", {z});
    case Activation::silu: return graph.apply("Mul", {z, graph.apply("Sigmoid", {z})});
    case Activation::gelu: {
      const Value erf =
          graph.apply("Erf", {graph.apply("Div", {z, graph.single(std::numbers::sqrt2_v<float>)})});
      return graph.apply("Mul", {graph.apply("Mul", {z, graph.single(0.5F)}),
                                 graph.apply("Add", {erf, graph.single(1)})});
    }
    case Activation::identity: break;
  }
  return z;
}

/// Members × rows × outputs, as doubles. `z` is the bag's part of the first layer's product.
Value member_outputs(Graph& graph, const Bag& bag, Value z) {
  const DenseChain& chain = bag.network.chain();
  const std::size_t members = bag.members.size();
  const auto stacked = [&](std::size_t layer, std::vector<float> LayerParameters::*part,
                           std::size_t rows) {
    std::vector<float> values;
    for (const Parameters& member : bag.members)
      values.insert(values.end(), (member[layer].*part).begin(), (member[layer].*part).end());
    return graph.constant(values, {members, rows, chain.widths[layer + 1]});
  };
  const Integers by_member = {0, static_cast<std::int64_t>(members),
                              static_cast<std::int64_t>(chain.widths[1])};
  z = graph.apply("Reshape", {z, graph.constant(by_member)});
  z = graph.apply("Transpose", {z}, {{"perm", Integers{1, 0, 2}}});
  for (std::size_t layer = 0; layer + 1 < chain.widths.size(); ++layer) {
    if (layer > 0) {
      z = activate(graph, chain.activation, z);
      z = graph.apply("MatMul", {z, stacked(layer, &LayerParameters::weight, chain.widths[layer])});
    }
    z = graph.apply("Add", {z, stacked(layer, &LayerParameters::bias, 1)});
  }
  return graph.cast(z, float64);
}

Value mean_along(Graph& graph, const Value& values, const Integers& axes) {
  return graph.apply("ReduceMean", {values}, {{"axes", axes}, {"keepdims", 0}});
}

/// The mean over a bag's members: of each row's output, or of its probabilities.
Value bag_mean(Graph& graph, const features::Target& target, const Bag& bag, const Value& outputs) {
  const Objective::Traits& objective = bag.network.objective->traits();
  if (!objective.has_logits) {
    const std::string_view link = objective.inverse_link;
    return mean_along(graph, link.empty() ? outputs : graph.apply(link, {outputs}), {0, 2});
  }
  // One logit is set against a 0: a runtime's sigmoid is rough where it nears 0.
  std::vector<double> factors(target.labels.size(), bag.logit_scale);
  if (!objective.output_per_class) factors[1 - target.positive] = 0;
  const Value logits = graph.apply("Mul", {outputs, graph.constant(factors)});
  return mean_along(graph, graph.apply("Softmax", {logits}, {{"axis", 2}}), {0});
}

Value model_mean(Graph& graph, const ModelData& model, const Value& product) {
  const auto mean_of = [&](const Bag& bag, const Value& part) {
    return bag_mean(graph, model.target, bag, member_outputs(graph, bag, part));
  };
  if (model.bags.size() == 1) return mean_of(model.bags.front(), product);
  Value sum;
  std::int64_t end = 0;
  for (const Bag& bag : model.bags) {
    const Value from = graph.constant(Integers{end});
    end += static_cast<std::int64_t>(first_units(bag));
    const Value part = graph.apply(
        "Slice", {product, from, graph.constant(Integers{end}), graph.constant(Integers{1})});
    const Value term = graph.apply("Mul", {mean_of(bag, part), graph.real(bag.weight)});
    sum = sum.empty() ? term : graph.apply("Add", {sum, term});
  }
  return sum;
}

/// As `bound_and_shift` does it.
void add_value(Graph& graph, const features::Target& target, const Value& mean,
               const Traced& traced) {
  const auto apply = [&](std::string_view operation, const Value& value, double number) {
    return graph.apply(operation, {value, graph.real(number)});
  };
  const auto flat = [&](const Value& column) {
    return graph.apply("Reshape", {column, graph.constant(Integers{-1})});
  };
  Value value = apply("Add", apply("Mul", mean, target.spread), target.centre);
  if (!target.bounds.empty())
    value =
        graph.apply("Clip", {value, graph.real(target.bounds[0]), graph.real(target.bounds[1])});
  if (!target.bounds.empty() && !traced.shift.empty()) {
    const Value shift = flat(traced.shift);
    const Value fall = graph.apply("Min", {shift, graph.real(0)});
    const Value growth = graph.apply(
        "Add", {apply("Sub", graph.apply("Exp", {fall}), 1), graph.apply("Sub", {shift, fall})});
    const Value change = objective_for(target)->traits().inverse_link.empty()
                             ? apply("Mul", shift, target.spread)
                             : graph.apply("Mul", {apply("Sub", value, target.centre), growth});
    value = graph.apply("Clip", {graph.apply("Add", {value, change}), graph.real(target.floor()),
                                 graph.real(target.ceiling())});
  }
  if (!traced.exposure.empty()) value = graph.apply("Mul", {value, flat(traced.exposure)});
  // Not translated: the file holds it.
  graph.output(value, {"prediction", float64, {}, "The predicted value."});
}

/// As `Target::decide`.
Value decision(Graph& graph, const features::Target& target, const Value& shares) {
  if (!target.threshold) return graph.apply("ArgMax", {shares}, {{"axis", 1}, {"keepdims", 0}});
  const auto label = [&](std::size_t index) {
    return graph.constant(Integers{static_cast<std::int64_t>(index)});
  };
  const Value chance = graph.apply("Gather", {shares, label(target.positive)}, {{"axis", 1}});
  const Value reached = graph.apply(
      "GreaterOrEqual",
      {graph.cast(chance, float32), graph.cast(graph.real(*target.threshold), float32)});
  const Value chosen =
      graph.apply("Where", {reached, label(target.positive), label(1 - target.positive)});
  return graph.apply("Reshape", {chosen, graph.constant(Integers{-1})});
}

void add_classes(Graph& graph, const features::Target& target, const Value& shares) {
  // Not translated: the file holds it.
  graph.output(
      graph.apply("Gather", {graph.constant(target.labels), decision(graph, target, shares)}),
      {"prediction", text, {}, "The predicted label."});
  graph.output(
      graph.cast(shares, float32),
      {"probabilities", float32, {target.labels.size()}, "Of each label that the metadata lists."});
}

}  // namespace
}  // namespace onnx

std::string serialize_onnx(const ModelData& model) {
  const features::GraphInputs places = model.encoding.graph_inputs(model.target.column);
  onnx::Graph graph;
  const onnx::Traced traced = onnx::trace_first_layers(graph, model);
  const onnx::Value mean = onnx::model_mean(graph, model, traced.product);
  if (model.target.task == Task::regression) {
    onnx::add_value(graph, model.target, mean, traced);
  } else {
    onnx::add_classes(graph, model.target, mean);
  }
  const auto names = [&](const std::vector<std::size_t>& columns) {
    return nlohmann::json(model.encoding.names_of(columns)).dump();
  };
  return serialize(graph, {{"numbers", names(places.numbers)},
                           {"categories", names(places.categories)},
                           {"texts", names(places.texts)},
                           {"labels", nlohmann::json(model.target.labels).dump()},
                           {"target", model.encoding.columns[model.target.column].name}});
}

std::optional<Warning> export_warning(const ModelData& model) {
  const features::GraphInputs inputs = model.encoding.graph_inputs(model.target.column);
  if (inputs.texts.empty()) return std::nullopt;
  return Warning{"text_outside_graph",
                 tr("ONNX cannot cut the text of {} into n-grams. The graph takes them as "
                    "its input \"ngrams\", which Model.onnx_inputs makes in Python. For a "
                    "graph that needs no sprat, train with --ignore or --categorical for each.",
                    quote_list(model.encoding.names_of(inputs.texts)))};
}

std::string describe_export(const ModelData& model, const std::string& path) {
  using nlohmann::json;
  const features::GraphInputs inputs = model.encoding.graph_inputs(model.target.column);
  json warnings = json::array();
  if (const std::optional<Warning> warning = export_warning(model))
    warnings.push_back({{"code", warning->code}, {"message", warning->message}});
  const json root = {{"onnx", path},
                     {"numbers", model.encoding.names_of(inputs.numbers)},
                     {"number_type", inputs.wide ? "float64" : "float32"},
                     {"categories", model.encoding.names_of(inputs.categories)},
                     {"texts", model.encoding.names_of(inputs.texts)},
                     {"labels", model.target.labels},
                     {"warnings", warnings}};
  return root.dump(2, ' ', false, json::error_handler_t::replace);
}

void export_onnx(const ModelData& model, const std::string& path) {
  system::OutputFile file(path);
  file.write(serialize_onnx(model));
  file.commit();
}

}  // namespace sprat::store
