// A model's encodings, as nodes of a graph.
#pragma once

#include <cstddef>
#include <vector>

#include "model/model_data.h"
#include "store/onnx/graph.h"

namespace sprat::store::onnx {

/// Adds the graph's inputs. Gives them encoded, and times `weights`, a first layer with `units`
/// columns.
Value add_first_layer(Graph& graph, const ModelData& model, const std::vector<float>& weights,
                      std::size_t units);

}  // namespace sprat::store::onnx
