// A search's progress and result, for people and as JSON.
#pragma once

#include <cstddef>
#include <string>

#include "sprat/tune.h"

namespace sprat {

/// One line of at most `width - 1` characters.
std::string progress_line(const SearchProgress& progress, std::size_t width);

/// `model_path` is empty if the model was not saved.
std::string as_text(const TuneReport& report, const std::string& model_path);
std::string as_json(const TuneReport& report, const std::string& model_path);

}  // namespace sprat
