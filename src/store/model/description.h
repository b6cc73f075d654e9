// The JSON in a model file's metadata.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/model_data.h"
#include "store/safetensors/safetensors.h"

namespace sprat::store {

std::string describe_model(const ModelData& model);

/// Checks all that prediction relies on. The members are left for the caller to fill in, as many
/// for each bag as `member_counts` says.
ModelData parse_description(const std::string& text, int version, const std::string& name,
                            std::vector<std::size_t>& member_counts);

/// The CRC-32 of a file's description and tensors, as its metadata holds it.
std::string model_checksum(const TensorFile& file);

}  // namespace sprat::store
