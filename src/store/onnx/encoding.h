// A model's encodings, as nodes of a graph.
#pragma once

#include <cstddef>
#include <vector>

#include "model/model_data.h"
#include "store/onnx/graph.h"

namespace sprat::store::onnx {

struct Traced {
  Value product;   ///< Rows × units, without the bias.
  Value shift;     ///< One column, or empty if there are no trends.
  Value exposure;  ///< Likewise.
};

/// Adds the graph's inputs, their encodings, and the product of those with a first layer's
/// row-major `weights`, which have `units` columns.
Traced trace_encoding(Graph& graph, const ModelData& model, const std::vector<float>& weights,
                      std::size_t units);

}  // namespace sprat::store::onnx
