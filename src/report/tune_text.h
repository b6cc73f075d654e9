// A search's result, for people and as JSON.
#pragma once

#include <string>

#include "sprat/tune.h"

namespace sprat {

/// `model_path` is empty if the model was not saved.
std::string as_text(const TuneReport& report, const std::string& model_path);
std::string as_json(const TuneReport& report, const std::string& model_path);

}  // namespace sprat
