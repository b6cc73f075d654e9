// The safetensors format: a little-endian 64-bit length, that much JSON, then the tensors' bytes.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/network.h"

namespace sprat::store {

struct Tensor {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

/// Whether a file's first nine bytes are those of a safetensors file.
bool starts_as_safetensors(std::string_view bytes);

/// Checks every size before it allocates. Tensors of F16, BF16 and F64 are converted.
/// Errors name the file as `name`, and say that it should have been `expected`: "a sprat model".
TensorFile parse_safetensors(std::string_view bytes, const std::string& name,
                             std::string_view expected);

std::string serialize_safetensors(const TensorFile& file);

/// Adds `PREFIX.weight`, as outputs × inputs like `nn.Linear`'s, and `PREFIX.bias`.
void put_layer(TensorFile& file, const std::string& prefix, const LayerParameters& layer);

/// The reverse, for a layer of a known size. Removes both tensors, so that leftovers can be found.
LayerParameters take_layer(TensorFile& file, const std::string& prefix, std::size_t inputs,
                           std::size_t outputs, const std::string& name);

}  // namespace sprat::store
