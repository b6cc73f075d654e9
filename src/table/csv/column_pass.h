// One parallel pass over the cells of some columns.
#pragma once

#include <span>

#include "base/thread_pool.h"
#include "table/cells/column_writer.h"
#include "table/csv/chunks.h"

namespace sprat::table {

/// What the pass does with a column. One that has `floats_with` and no writer gets those floats.
struct ColumnTask {
  ColumnState* state = nullptr;
  bool counts = false;             ///< It fills the column's `stats`.
  ColumnWriter* writer = nullptr;  ///< It gets the batches, and is finished.
};

/// `tasks` are in the order of the columns. Also checks the shape of every row.
RowIssues pass_over_columns(const ChunkIndex& index, std::span<const ColumnTask> tasks,
                            const CellCounter& counter, ThreadPool& pool);

}  // namespace sprat::table
