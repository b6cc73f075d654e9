// Everything in a model but its weights, as JSON. docs/model-format.md lists the keys.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "store/model_data.h"

namespace sprat {

/// The earliest that can hold the model, so that earlier releases open all that they can.
int format_version_of(const ModelData& model);

std::string describe_model(const ModelData& model);

/// Checks all that prediction relies on. The members are left for the caller to fill in, as many
/// for each bag as `member_counts` says.
ModelData parse_description(const std::string& text, int version, const std::string& name,
                            std::vector<std::size_t>& member_counts);

/// The part of a description that needs no network, and its reverse: a model with no bags.
std::string describe_columns(const Encoding& encoding, const Target& target);
ModelData parse_columns(const std::string& text, const std::string& name);

/// A JSON array.
std::string json_list(const std::vector<std::string>& items);

/// What `sprat export --json` prints of a model that was written to `path`.
std::string describe_export(const ModelData& model, const std::string& path);

}  // namespace sprat
