// For the files that write results as JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "sprat/error.h"

namespace sprat::report {

using Json = nlohmann::ordered_json;

/// Adds `warnings`, and gives the object as one line.
std::string finish(Json& object, const std::vector<Warning>& warnings);

}  // namespace sprat::report
