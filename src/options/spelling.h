// From options back to the flags that would give them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "options/option.h"

namespace sprat::options {

/// As a flag takes it. A number is exact.
std::string spelled(const Setting& setting);

/// "--lr" to "0.01".
using GivenFlags = std::map<std::string, std::string>;

/// Those that were given and shape the model. Their spellings are part of the checkpoint format.
GivenFlags checkpoint_flags(const TrainOptions& options);
/// Whether they agree in every option that must keep its value when a run is resumed.
bool same_fixed_values(const GivenFlags& saved, const GivenFlags& now);

/// The options that make `train` follow a recipe. A switch that is as usual is left out.
std::vector<std::pair<const Option*, Setting>> settings_of(const Recipe& recipe);
/// The same as words of a command line: "--hidden", "64,64", "--no-shuffle".
std::vector<std::string> flags_of(const Recipe& recipe);
/// The reverse. Fails for any other words.
Recipe recipe_of(const std::vector<std::string>& flags);

}  // namespace sprat::options
