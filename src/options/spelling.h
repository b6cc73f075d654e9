// From options back to the flags that would give them.
#pragma once

#include <map>
#include <string>

#include "sprat/options.h"

namespace sprat::options {

/// "--lr" to "0.01".
using GivenFlags = std::map<std::string, std::string>;

/// Those that were given and shape the model. Their spellings are part of the checkpoint format.
GivenFlags checkpoint_flags(const TrainOptions& options);

}  // namespace sprat::options
