// The flags that say what to learn and how.
#pragma once

#include "flags.h"
#include "sprat/options.h"

namespace sprat::cli {

/// --target, --ignore, the weights and the like.
void declare_task(const Flags& flags, TrainOptions& options);
/// --cv, --plain, --hidden, --lr and the like.
void declare_network(const Flags& flags, TrainOptions& options);
/// Those of them that `tune` may also search. `with_defaults` adds --plain's to the help.
void declare_recipe(Flags group, TrainOptions& options, bool with_defaults);

}  // namespace sprat::cli
