#pragma once

#include <vector>

#include "features/encoding.h"
#include "features/target.h"

namespace sprat::features {

/// A warning for each used column that on its own all but determines the target.
std::vector<Warning> find_leaks(const Encoding& encoding, const table::Table& table, Task task,
                                const Labelled& labelled);

}  // namespace sprat::features
