#include "store/onnx/graph.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <span>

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

/// Protobuf's limit, less space for what goes around the tensors.
constexpr std::size_t largest_graph = (std::size_t{1} << 31) - (std::size_t{1} << 26);

void write(const Attribute& attribute, Message& node) {
  constexpr int one_integer = 2, integers = 7, strings = 8;  // `AttributeProto.AttributeType`.
  Message message(node, in_node::attribute);
  message.add_string(in_attribute::name, attribute.first.data(), attribute.first.size());
  if (const auto* number = std::get_if<std::int64_t>(&attribute.second)) {
    message.add_int64(in_attribute::i, *number);
    message.add_enum(in_attribute::type, one_integer);
  } else if (const auto* numbers = std::get_if<Integers>(&attribute.second)) {
    for (const std::int64_t each : *numbers) message.add_int64(in_attribute::ints, each);
    message.add_enum(in_attribute::type, integers);
  } else {
    for (const std::string& each : std::get<std::vector<std::string>>(attribute.second))
      message.add_string(in_attribute::strings, each);
    message.add_enum(in_attribute::type, strings);
  }
}

void write(const Graph::Port& port, Field field, Message& graph) {
  Message info(graph, field);
  info.add_string(in_value_info::name, port.name);
  info.add_string(in_value_info::doc_string, port.description);
  Message kind(info, in_value_info::type);
  Message tensor(kind, in_value_info::tensor_type);
  tensor.add_int64(in_value_info::elem_type, port.type);
  Message sizes(tensor, in_value_info::shape);
  Message(sizes, in_value_info::dim).add_string(in_value_info::dim_param, "rows");
  for (const std::size_t size : port.shape)
    Message(sizes, in_value_info::dim).add_uint64(in_value_info::dim_value, size);
}

void write(const Graph::Constant& constant, Message& graph) {
  Message message(graph, in_graph::initializer);
  for (const std::size_t size : constant.shape) message.add_uint64(in_tensor::dims, size);
  message.add_int64(in_tensor::data_type,
                    std::array{float32, int64, text, float64}.at(constant.values.index()));
  message.add_string(in_tensor::name, constant.name);
  const auto add_values = [&]<typename T>(const std::vector<T>& values) {
    if constexpr (std::is_arithmetic_v<T>) {
      message.add_bytes(in_tensor::raw_data, reinterpret_cast<const char*>(values.data()),
                        values.size() * sizeof(T));
    } else {
      for (const std::string& each : values) message.add_string(in_tensor::string_data, each);
    }
  };
  std::visit(add_values, constant.values);
}

bool is_ml(const Graph::Node& node) { return node.operation == "LabelEncoder"; }

void write(const Graph::Node& node, Message& graph) {
  Message message(graph, in_graph::node);
  for (const Value& input : node.inputs) message.add_string(in_node::input, input);
  message.add_string(in_node::output, node.output);
  message.add_string(in_node::op_type, node.operation.data(), node.operation.size());
  for (const Attribute& attribute : node.attributes) write(attribute, message);
  if (is_ml(node)) message.add_string(in_node::domain, ml_domain);
}

}  // namespace

std::string serialize(const Graph& graph, const std::map<std::string, std::string>& metadata) {
  std::size_t size = 0;
  for (const Graph::Constant& constant : graph.constants)
    size +=
        std::visit([](const auto& all) { return std::span(all).size_bytes(); }, constant.values);
  if (size > largest_graph) {
    fail(tr("the model is too large for an ONNX file, which holds {}.", byte_size(largest_graph)),
         tr("Train one with narrower layers or fewer --members."));
  }

  std::string bytes;
  Message model(bytes);
  model.add_int64(in_model::ir_version, 7);
  model.add_string(in_model::producer_name, "sprat");
  {
    Message body(model, in_model::graph);
    body.add_string(in_graph::name, "sprat");
    for (const Graph::Port& port : graph.inputs) write(port, in_graph::input, body);
    for (const Graph::Port& port : graph.outputs) write(port, in_graph::output, body);
    for (const Graph::Constant& constant : graph.constants) write(constant, body);
    for (const Graph::Node& node : graph.nodes) write(node, body);
  }
  const auto require = [&](const char* domain, int version) {
    Message entry(model, in_model::opset_import);
    entry.add_string(in_entry::key, domain);
    entry.add_int64(in_entry::value, version);
  };
  require("", 13);
  if (std::ranges::any_of(graph.nodes, is_ml)) require(ml_domain, 2);
  for (const auto& [key, value] : metadata) {
    Message entry(model, in_model::metadata_props);
    entry.add_string(in_entry::key, key);
    entry.add_string(in_entry::value, value);
  }
  return bytes;
}

}  // namespace sprat::store::onnx
