// The first pass over the cells: it counts their forms, and stores the numbers as float32.
// For a clean numeric table it is also the last.
#pragma once

#include <span>

#include "table/cells/inference.h"
#include "table/csv/chunks.h"
#include "table/csv/row_cursor.h"

namespace sprat::table {

/// Fills the `stats` of each column that may be numbers or dates, and the cells of those that have
/// `floats_with`, which are allocated. Also checks the shape of every row.
RowIssues scan_rows(const ChunkIndex& index, std::span<ColumnState> columns,
                    const CellCounter& counter);

}  // namespace sprat::table
