// Second thoughts about a column, from values that have been read in its likeliest format.
#pragma once

#include <cstddef>

#include "sprat/read_options.h"
#include "table/cells/column_state.h"

namespace sprat::table {

/// Changes the column's kind or format where its values, taken together, tell more than each did.
/// Returns whether it must be converted, and then revised, again. An ordinary column costs no pass.
bool revise(ColumnState& state, std::size_t rows, const ReadOptions& options);

/// The same for a column of numbers: their grouping, and whether they are codes or dates.
bool revise_numbers(ColumnState& state, std::size_t rows);

/// And for one of dates: their order, and the century of their two-digit years.
bool revise_dates(ColumnState& state, std::size_t rows);

}  // namespace sprat::table
