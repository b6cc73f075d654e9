// The words for how two runs differ.
#pragma once

#include <string>
#include <vector>

#include "store/checkpoint.h"

namespace sprat::training {

/// Why the run `now` cannot go on from `saved`, as clauses. Empty if it can.
std::vector<std::string> differences(const store::Checkpoint& saved, const store::Checkpoint& now);

}  // namespace sprat::training
