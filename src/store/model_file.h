// Models on disk: see docs/model-format.md.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/model_data.h"
#include "model/network.h"
#include "store/safetensors/safetensors.h"

namespace sprat::store {

/// The latest. Every one from 1 up is read.
inline constexpr int model_format_version = 2;

std::string serialize_model(const ModelData& model);

/// Runs no code and checks every size. `name` is for messages.
ModelData parse_model(std::string_view bytes, const std::string& name);

/// The file appears whole or not at all.
void save_model(const ModelData& model, const std::string& path);
ModelData load_model(const std::string& path);

/// Whether `path` is a regular file that starts as a model does.
bool is_model_file(const std::string& path);

/// The CRC-32 of a file's description and tensors, as its metadata holds it.
std::string model_checksum(const TensorFile& file);

/// The earliest that can hold the model, so that earlier releases open all that they can.
int format_version_of(const ModelData& model);

std::string describe_model(const ModelData& model);

/// Checks all that prediction relies on. The members are left for the caller to fill in, as many
/// for each bag as `member_counts` says.
ModelData parse_description(const std::string& text, int version, const std::string& name,
                            std::vector<std::size_t>& member_counts);

/// The part of a description that needs no network, and its reverse: a model with no bags.
std::string describe_columns(const features::Encoding& encoding, const features::Target& target);
ModelData parse_columns(const std::string& text, const std::string& name);

/// A JSON array.
std::string json_list(const std::vector<std::string>& items);

/// What `sprat export --json` prints of a model that was written to `path`.
std::string describe_export(const ModelData& model, const std::string& path);

struct StateDict {
  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  Parameters parameters;
};

/// Reads the linear layers of an `nn.Sequential` from a safetensors file. Any other tensor is an
/// error, since leaving it out would give a different network.
StateDict load_state_dict(const std::string& path);

}  // namespace sprat::store
