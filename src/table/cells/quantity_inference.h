// Whether a column's bounds, units and dashes make numbers, and in which unit.
#pragma once

#include <cstddef>

#include "table/cells/column_state.h"

namespace sprat::table {

/// Unless the format is fixed, sets its unit, its currency and what its dashes mean. Then counts
/// the cells that are a `Quantity` among the numbers, or else among the words.
void plan_quantities(ColumnState& state, std::size_t rows);

}  // namespace sprat::table
