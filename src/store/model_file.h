// Models on disk: see docs/model-format.md.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/model_data.h"
#include "model/network.h"

namespace sprat::store {

/// The one that is written. Every one from 1 up is read.
inline constexpr int model_format_version = 3;

std::string serialize_model(const ModelData& model);

/// Runs no code and checks every size. `name` is for messages.
ModelData parse_model(std::string_view bytes, const std::string& name);

/// The file appears whole or not at all.
void save_model(const ModelData& model, const std::string& path);
ModelData load_model(const std::string& path);

/// Whether `path` is a regular file that starts as a model does.
bool is_model_file(const std::string& path);

/// The part of a description that needs no network, and its reverse: a model with no bags.
std::string describe_columns(const features::Encoding& encoding, const features::Target& target);
ModelData parse_columns(const std::string& text, const std::string& name);

struct StateDict {
  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  Parameters parameters;
};

/// Reads the linear layers of an `nn.Sequential` from a safetensors file. Any other tensor is an
/// error, since leaving it out would give a different network.
StateDict load_state_dict(const std::string& path);

}  // namespace sprat::store
