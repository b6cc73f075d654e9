// The flags that say what to learn and how.
#pragma once

#include "flags.h"
#include "sprat/options.h"

namespace sprat::cli {

/// --target, --ignore, the weights and the like.
void declare_task(const Flags& flags, TrainOptions& options);
/// --hidden, --lr and the like.
void declare_network(const Flags& flags, TrainOptions& options);

}  // namespace sprat::cli
