#pragma once

#include "options/validate.h"

namespace sprat::training {

inline void validate_options(const TrainOptions& options) { options::validate(options); }

}  // namespace sprat::training
