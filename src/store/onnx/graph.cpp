#include "store/onnx/graph.h"

#include <fmt/core.h>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "base/text.h"

namespace sprat::store::onnx {
namespace {

using Message = protozero::pbf_writer;
using Field = protozero::pbf_tag_type;

// The numbers of each message's fields.
namespace in_model {
constexpr Field ir_version = 1, producer_name = 2, graph = 7, opset_import = 8, metadata_props = 14;
}
namespace in_graph {
constexpr Field node = 1, name = 2, initializer = 5, input = 11, output = 12;
}
namespace in_node {
constexpr Field input = 1, output = 2, op_type = 4, attribute = 5, domain = 7;
}
namespace in_attribute {
constexpr Field name = 1, i = 3, ints = 8, strings = 9, type = 20;
}
namespace in_tensor {
constexpr Field dims = 1, data_type = 2, string_data = 6, name = 8, raw_data = 9;
}
namespace in_value_info {
constexpr Field name = 1, type = 2, doc_string = 3;
constexpr Field tensor_type = 1, elem_type = 1, shape = 2, dim = 1, dim_value = 1, dim_param = 2;
}  // namespace in_value_info
namespace in_entry {
constexpr Field key = 1, value = 2;  // An operator set's domain and version too.
}

constexpr const char* ml_domain = "ai.onnx.ml";

/// Protobuf's limit, less room for what goes around the tensors.
constexpr std::size_t largest_graph = (std::size_t{1} << 31) - (std::size_t{1} << 26);

void write(const Attribute& attribute, Message& node) {
  constexpr int one_integer = 2, integers = 7, strings = 8;  // `AttributeProto.AttributeType`.
  Message message(node, in_node::attribute);
  message.add_string(in_attribute::name, attribute.name.data(), attribute.name.size());
  if (const auto* number = std::get_if<std::int64_t>(&attribute.value)) {
    message.add_int64(in_attribute::i, *number);
    message.add_enum(in_attribute::type, one_integer);
  } else if (const auto* numbers = std::get_if<Integers>(&attribute.value)) {
    for (const std::int64_t each : *numbers) message.add_int64(in_attribute::ints, each);
    message.add_enum(in_attribute::type, integers);
  } else {
    for (const std::string& each : std::get<std::vector<std::string>>(attribute.value))
      message.add_string(in_attribute::strings, each);
    message.add_enum(in_attribute::type, strings);
  }
}

}  // namespace

Value Graph::fresh_name(std::string_view stem) { return fmt::format("{}_{}", stem, names_++); }

void Graph::declare(Field field, const std::string& name, Type type, const Shape& shape,
                    const std::string& meaning) {
  Message graph(bytes_);
  Message info(graph, field);
  info.add_string(in_value_info::name, name);
  info.add_string(in_value_info::doc_string, meaning);
  Message kind(info, in_value_info::type);
  Message tensor(kind, in_value_info::tensor_type);
  tensor.add_int64(in_value_info::elem_type, type);
  Message sizes(tensor, in_value_info::shape);
  Message(sizes, in_value_info::dim).add_string(in_value_info::dim_param, "rows");
  for (const std::size_t size : shape)
    Message(sizes, in_value_info::dim).add_uint64(in_value_info::dim_value, size);
}

Value Graph::input(const std::string& name, Type type, const Shape& shape,
                   const std::string& meaning) {
  declare(in_graph::input, name, type, shape, meaning);
  return name;
}

void Graph::output(const std::string& name, const Value& value, Type type, const Shape& shape,
                   const std::string& meaning) {
  add_node("Identity", {value}, name, {});
  declare(in_graph::output, name, type, shape, meaning);
}

Value Graph::tensor(Type type, const Shape& shape, std::span<const std::byte> bytes,
                    std::span<const std::string> strings) {
  if (bytes_.size() + bytes.size() > largest_graph) {
    fail(fmt::format("the model is too large for an ONNX file, which holds {}.",
                     byte_size(largest_graph)),
         "Train one with narrower layers or fewer --members.");
  }
  Value name = fresh_name("constant");
  Message graph(bytes_);
  Message message(graph, in_graph::initializer);
  for (const std::size_t size : shape) message.add_uint64(in_tensor::dims, size);
  message.add_int64(in_tensor::data_type, type);
  for (const std::string& string : strings) message.add_string(in_tensor::string_data, string);
  message.add_string(in_tensor::name, name);
  if (type != text)
    message.add_bytes(in_tensor::raw_data, reinterpret_cast<const char*>(bytes.data()),
                      bytes.size());
  return name;
}

Value Graph::constant(std::span<const float> values, const Shape& shape) {
  return tensor(float32, shape, std::as_bytes(values));
}

Value Graph::constant(const std::vector<double>& values) {
  return tensor(float64, {values.size()}, std::as_bytes(std::span(values)));
}

Value Graph::constant(const Integers& values) {
  return tensor(int64, {values.size()}, std::as_bytes(std::span(values)));
}

Value Graph::constant(const std::vector<std::string>& values) {
  return tensor(text, {values.size()}, {}, values);
}

Value Graph::real(double value) { return tensor(float64, {}, std::as_bytes(std::span(&value, 1))); }

Value Graph::whole(std::int64_t value) {
  return tensor(int64, {}, std::as_bytes(std::span(&value, 1)));
}

void Graph::add_node(std::string_view operation, const std::vector<Value>& inputs,
                     const Value& output, const std::vector<Attribute>& attributes) {
  Message graph(bytes_);
  Message node(graph, in_graph::node);
  for (const Value& input : inputs) node.add_string(in_node::input, input);
  node.add_string(in_node::output, output);
  node.add_string(in_node::op_type, operation.data(), operation.size());
  for (const Attribute& attribute : attributes) write(attribute, node);
  if (operation != "LabelEncoder") return;
  node.add_string(in_node::domain, ml_domain);
  maps_labels_ = true;
}

Value Graph::apply(std::string_view operation, const std::vector<Value>& inputs,
                   const std::vector<Attribute>& attributes) {
  Value output = fresh_name(operation);
  add_node(operation, inputs, output, attributes);
  return output;
}

std::string Graph::serialize(const std::map<std::string, std::string>& metadata) const {
  std::string graph = bytes_;
  Message(graph).add_string(in_graph::name, "sprat");

  std::string bytes;
  Message model(bytes);
  model.add_int64(in_model::ir_version, 7);
  model.add_string(in_model::producer_name, "sprat");
  model.add_message(in_model::graph, graph);
  const auto require = [&](const char* domain, int version) {
    Message entry(model, in_model::opset_import);
    entry.add_string(in_entry::key, domain);
    entry.add_int64(in_entry::value, version);
  };
  require("", 13);
  if (maps_labels_) require(ml_domain, 2);
  for (const auto& [key, value] : metadata) {
    Message entry(model, in_model::metadata_props);
    entry.add_string(in_entry::key, key);
    entry.add_string(in_entry::value, value);
  }
  return bytes;
}

}  // namespace sprat::store::onnx
