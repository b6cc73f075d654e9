// Second thoughts about a column, from values that have been read in its likeliest format.
#pragma once

#include <algorithm>
#include <cmath>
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

/// Makes categories of numbers that their name shows to be codes. Returns whether it has.
bool revise_as_codes(ColumnState& state, std::size_t rows);

/// The same for numbers, or codes with leading zeros, that are dates.
bool revise_as_dates(ColumnState& state, std::size_t rows);

/// Whether `holds(value)` for each number that is present.
bool each_number(const Column& column, std::size_t rows, const auto& holds) {
  Cells cells(column, std::min<std::size_t>(rows, 8192));
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = cells.number(row);
    if (!std::isnan(value) && !holds(value)) return false;
  }
  return true;
}

}  // namespace sprat::table
