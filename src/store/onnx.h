// A model as an ONNX file: see docs/export.md.
#pragma once

#include <string>

#include "model/model_data.h"

namespace sprat::store {

std::string serialize_onnx(const ModelData& model);

/// The file appears whole or not at all.
void export_onnx(const ModelData& model, const std::string& path);

}  // namespace sprat::store
