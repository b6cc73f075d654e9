// Builds an ONNX graph, of operator set 13, and writes it as onnx.proto defines it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sprat::store::onnx {

/// `TensorProto.DataType`.
enum Type : std::int64_t { float32 = 1, int64 = 7, text = 8, float64 = 11 };

using Integers = std::vector<std::int64_t>;
using Shape = std::vector<std::size_t>;

struct Attribute {
  std::string_view name;
  std::variant<std::int64_t, Integers, std::vector<std::string>> value;
};

/// A value is known by its name.
using Value = std::string;

class Graph {
 public:
  /// `shape` is that of one row. Any number of rows come before it.
  Value input(const std::string& name, Type type, const Shape& shape, const std::string& meaning);
  void output(const std::string& name, const Value& value, Type type, const Shape& shape,
              const std::string& meaning);

  Value constant(std::span<const float> values, const Shape& shape);
  Value constant(const std::vector<float>& values) { return constant(values, {values.size()}); }
  Value constant(const std::vector<double>& values);
  Value constant(const Integers& values);
  Value constant(const std::vector<std::string>& values);
  Value single(float value) { return constant({&value, 1}, {}); }
  Value real(double value);
  Value whole(std::int64_t value);

  /// Adds a node with one output.
  Value apply(std::string_view operation, const std::vector<Value>& inputs,
              const std::vector<Attribute>& attributes = {});
  Value cast(const Value& value, Type type) { return apply("Cast", {value}, {{"to", type}}); }
  /// The columns of a matrix that `indices`, a list or a single one, name.
  Value columns(const Value& matrix, const Value& indices) {
    return apply("Gather", {matrix, indices}, {{"axis", 1}});
  }

  /// A `ModelProto`.
  std::string serialize(const std::map<std::string, std::string>& metadata) const;

 private:
  Value fresh_name(std::string_view stem);
  Value tensor(Type type, const Shape& shape, std::span<const std::byte> bytes,
               std::span<const std::string> strings = {});
  void add_node(std::string_view operation, const std::vector<Value>& inputs, const Value& output,
                const std::vector<Attribute>& attributes);
  void declare(std::uint32_t field, const std::string& name, Type type, const Shape& shape,
               const std::string& meaning);

  std::string bytes_;  ///< The `GraphProto` so far: its fields may come in any order.
  std::size_t names_ = 0;
  bool maps_labels_ = false;
};

}  // namespace sprat::store::onnx
