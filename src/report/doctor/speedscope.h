// https://github.com/jlfwong/speedscope knows its own files by `$schema`, and ignores other keys.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/doctor/translator.h"

namespace sprat::report {

/// An object to merge into a saved run. It is empty if no stack was sampled.
nlohmann::ordered_json speedscope_keys(const Recording& recording, const Translator& tr);

}  // namespace sprat::report
