// What makes a run the run that it is.
#pragma once

#include "options/spelling.h"
#include "store/checkpoint.h"
#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::training {

/// A checkpoint with its `flags`, `table` and `plan`, and nothing else.
store::Checkpoint fingerprint(options::GivenFlags flags, const Prepared& prepared,
                              const Plan& plan);

}  // namespace sprat::training
