// Picks the few inputs that matter from a table with far more columns than rows.
#pragma once

#include <span>
#include <vector>

#include "train/survey/sample.h"

namespace sprat::training {

/// If the table is that wide, leaves out the inputs that no member would choose.
void screen_inputs(features::Encoding& encoding, const Subject& subject,
                   const std::vector<bool>& kept_columns);

/// Which inputs of a screened encoding a member uses. It goes by its own `rows` alone, since among
/// thousands of inputs some would fit the held-out rows by chance.
std::vector<bool> chosen_inputs(const features::Encoding& encoding, const Dataset& data,
                                std::span<const RowIndex> rows, Task task);

}  // namespace sprat::training
