// A model as a graph of ONNX operators: see docs/export.md.
#pragma once

#include <optional>
#include <string>

#include "model/model_data.h"
#include "store/onnx/graph.h"

namespace sprat::store {

std::string serialize_onnx(const ModelData& model);

/// The file appears whole or not at all.
void export_onnx(const ModelData& model, const std::string& path);

/// What the graph cannot hold, if anything.
std::optional<Warning> export_warning(const ModelData& model);

/// What `sprat export --json` prints of a model that was written to `path`.
std::string describe_export(const ModelData& model, const std::string& path);

/// The encodings alone, for PyTorch. It takes `numbers`, `categories` as levels or -1, and
/// `ngrams`. It gives the first layer's `inputs` if that is dense, or else the `rows` of its
/// embeddings and their `shares`; and a `shift` and an `exposure` if the model has those.
onnx::Graph encoding_graph(const ModelData& model);

}  // namespace sprat::store
