// What makes a run the run that it is, and the words for how two differ.
#pragma once

#include <string>
#include <vector>

#include "store/checkpoint.h"
#include "train/loop.h"
#include "train/prepare.h"

namespace sprat {

/// A checkpoint with its `flags`, `table` and `plan`, and nothing else.
Checkpoint fingerprint(const TrainOptions& options, const Prepared& prepared, const Plan& plan);

/// Why the run `now` cannot go on from `saved`, as clauses. Empty if it can.
std::vector<std::string> differences(const Checkpoint& saved, const Checkpoint& now);

}  // namespace sprat
