// Input that has moved far from the training data.
#pragma once

#include <span>
#include <vector>

#include "features/encode.h"

namespace sprat::features {

/// A warning for each column whose values are unlike those of training. Each test leaves room for
/// chance, so a few rows must be further off than many. `level_of_code` is for each of the
/// encoding's columns.
std::vector<Warning> find_drift(const Encoding& encoding, const table::Table& table,
                                const ColumnPlaces& places,
                                std::span<const std::vector<Level>> level_of_code);

}  // namespace sprat::features
