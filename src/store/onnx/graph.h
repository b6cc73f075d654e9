// A graph of ONNX operators, of set 13.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sprat::store::onnx {

/// `TensorProto.DataType`.
enum Type : std::int64_t { float32 = 1, int64 = 7, text = 8, float64 = 11 };

using Integers = std::vector<std::int64_t>;
using Shape = std::vector<std::size_t>;

using Attribute =
    std::pair<std::string_view, std::variant<std::int64_t, Integers, std::vector<std::string>>>;

/// A value is known by its name.
using Value = std::string;

/// What will run a graph. For PyTorch, sprat/torch/engine/_graph.py does.
enum class Runtime { onnx, torch };

struct Graph {
  struct Constant {
    Value name;
    Shape shape;
    std::variant<std::vector<float>, Integers, std::vector<std::string>, std::vector<double>>
        values;
  };
  struct Node {
    std::string_view operation;
    std::vector<Value> inputs;
    Value output;
    std::vector<Attribute> attributes;
  };
  struct Port {
    Value name;
    Type type;
    Shape shape;  ///< Of one row. Any number of rows come before it.
    std::string description;
  };

  Runtime runtime = Runtime::onnx;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Constant> constants;
  std::vector<Node> nodes;

  Value input(Port port) { return inputs.emplace_back(std::move(port)).name; }
  void output(const Value& value, Port port) {
    name(value, outputs.emplace_back(std::move(port)).name);
  }
  void name(const Value& value, const Value& as) { nodes.push_back({"Identity", {value}, as}); }

  template <typename T>
  Value constant(std::vector<T> values, const Shape& shape) {
    constants.push_back({"constant_" + std::to_string(constants.size()), shape, std::move(values)});
    return constants.back().name;
  }
  template <typename T>
  Value constant(const std::vector<T>& values) {
    return constant(values, {values.size()});
  }
  Value single(float value) { return constant(std::vector{value}, {}); }
  Value real(double value) { return constant(std::vector{value}, {}); }

  /// Adds a node with one output.
  Value apply(std::string_view operation, const std::vector<Value>& operands,
              const std::vector<Attribute>& attributes = {}) {
    const Value result = std::string(operation) + "_" + std::to_string(nodes.size());
    nodes.push_back({operation, operands, result, attributes});
    return nodes.back().output;
  }
  Value cast(const Value& value, Type type) { return apply("Cast", {value}, {{"to", type}}); }
};

/// A `ModelProto`, as onnx.proto defines it.
std::string serialize(const Graph& graph, const std::map<std::string, std::string>& metadata);

}  // namespace sprat::store::onnx
