#include "store/onnx.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numbers>
#include <span>

#include "store/model_file.h"
#include "store/onnx/encoding.h"
#include "system/files.h"

namespace sprat::store {
namespace onnx {
namespace {

std::size_t first_units(const Bag& bag) {
  return bag.members.size() * bag.network.chain().widths[1];
}

/// All members' first layers side by side, a block of rows for each kind of input.
class FirstLayer {
 public:
  FirstLayer(Graph& graph, const ModelData& model, const features::GraphInputs& places)
      : graph_(graph),
        model_(model),
        encodings_(graph, model.encoding, places),
        all_(first_units(model.bags.front())) {
    for (const Bag& bag : std::span(model.bags).subspan(1)) all_ += first_units(bag);
  }

  /// Rows × (bags × members × units), without the bias.
  Value product() {
    std::vector<const features::Input*> raw;
    std::vector<const features::Input*> curves;
    std::vector<float> number_weights;
    std::map<std::size_t, std::vector<float>> indicator_tables;  // By column.
    std::size_t row = 0;
    for (const features::Input& input : model_.encoding.inputs) {
      const std::size_t rows = std::max<std::size_t>(input.positions(), 1);
      const std::vector<float> weights = take_rows(std::exchange(row, row + rows), rows);
      if (const auto* category = std::get_if<features::CategoryInput>(&input.form)) {
        look_up(weights, input.column, category->common, rows - 1);
      } else if (const auto* indicator = std::get_if<features::IndicatorInput>(&input.form)) {
        std::vector<float>& table = indicator_tables[input.column];
        table.resize((level_count(input.column) + 1) * all_);  // The last row stays 0.
        float* own = table.data() + indicator->level * all_;
        std::transform(weights.begin(), weights.end(), own, own, std::plus());
      } else {
        (input.positions() > 0 ? curves : raw).push_back(&input);
        number_weights.insert(number_weights.end(), weights.begin(), weights.end());
      }
    }
    for (const auto& [column, table] : indicator_tables)
      look_up(table, column, level_count(column), level_count(column));
    if (!number_weights.empty()) {  // A model has raw numbers or curves, never both.
      add(graph_.apply("MatMul",
                       {raw.empty() ? encodings_.curve_shares(curves) : encodings_.raw_numbers(raw),
                        matrix(number_weights)}));
    }
    return sum_;
  }

 private:
  std::size_t level_count(std::size_t column) const {
    return model_.encoding.columns[column].levels.size();
  }

  std::vector<float> take_rows(std::size_t first, std::size_t count) const {
    std::vector<float> rows;
    for (std::size_t row = first; row < first + count; ++row) {
      for (const Bag& bag : model_.bags) {
        const std::size_t width = bag.network.chain().widths[1];
        for (const Parameters& member : bag.members) {
          const float* own = member[0].weight.data() + row * width;
          rows.insert(rows.end(), own, own + width);
        }
      }
    }
    return rows;
  }

  Value matrix(const std::vector<float>& rows) {
    return graph_.constant(rows, {rows.size() / all_, all_});
  }

  void look_up(const std::vector<float>& table, std::size_t column, std::size_t known,
               std::size_t missing) {
    add(graph_.apply("Gather", {matrix(table), encodings_.level_index(column, known, missing)}));
  }

  void add(const Value& term) { sum_ = sum_.empty() ? term : graph_.apply("Add", {sum_, term}); }

  Graph& graph_;
  const ModelData& model_;
  Encodings encodings_;
  std::size_t all_;
  Value sum_;
};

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
  std::vector<double> factors(target.labels.size(), bag.sharpness);
  if (!objective.output_per_class) factors[1 - target.positive] = 0;
  const Value logits = graph.apply("Mul", {outputs, graph.constant(factors)});
  return mean_along(graph, graph.apply("Softmax", {logits}, {{"axis", 2}}), {0});
}

Value model_mean(Graph& graph, const ModelData& model, const features::GraphInputs& places) {
  const Value product = FirstLayer(graph, model, places).product();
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

void add_value(Graph& graph, const features::Target& target, const Value& mean) {
  Value value = graph.apply("Mul", {mean, graph.real(target.spread)});
  value = graph.apply("Add", {value, graph.real(objective_for(target)->centre(target))});
  if (!target.bounds.empty())
    value =
        graph.apply("Clip", {value, graph.real(target.bounds[0]), graph.real(target.bounds[1])});
  graph.output("prediction", value, float64, {}, "The predicted value.");
}

void add_classes(Graph& graph, const features::Target& target, const Value& shares) {
  const Value best = graph.apply("ArgMax", {shares}, {{"axis", 1}, {"keepdims", 0}});
  graph.output("prediction", graph.apply("Gather", {graph.constant(target.labels), best}), text, {},
               "The most likely label.");
  graph.output("probabilities", graph.cast(shares, float32), float32, {target.labels.size()},
               "Of each label that the metadata lists.");
}

}  // namespace
}  // namespace onnx

std::string serialize_onnx(const ModelData& model) {
  const features::GraphInputs places = features::graph_inputs(model.encoding, model.target);
  onnx::Graph graph;
  const onnx::Value mean = onnx::model_mean(graph, model, places);
  if (model.target.task == Task::regression) {
    onnx::add_value(graph, model.target, mean);
  } else {
    onnx::add_classes(graph, model.target, mean);
  }
  const auto names = [&](const std::vector<std::size_t>& columns) {
    return json_list(model.encoding.names_of(columns));
  };
  return graph.serialize({{"numbers", names(places.numbers)},
                          {"categories", names(places.categories)},
                          {"labels", json_list(model.target.labels)},
                          {"target", model.encoding.columns[model.target.column].name}});
}

void export_onnx(const ModelData& model, const std::string& path) {
  system::OutputFile file(path);
  file.write(serialize_onnx(model));
  file.commit();
}

}  // namespace sprat::store
