// The model file: see docs/model-format.md.
#pragma once

#include <string>
#include <string_view>

#include "store/model_data.h"
#include "store/safetensors.h"

namespace sprat {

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

}  // namespace sprat
