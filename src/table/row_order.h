// What the order of a table's rows has to do with its target.
#pragma once

#include <cstddef>

#include "table/row_set.h"
#include "table/table.h"

namespace sprat::table {

/// Whether the rows were sorted or grouped by this column, perhaps in a few pieces. A smooth
/// function of the row's number, which rises in even steps, does not count.
bool is_sorted_by(const Column& column, const RowSet& rows);

/// The most rows on end that have one value, or the first of them if they are very many.
RowSet longest_run(const Column& column, const RowSet& rows);

/// Whether its values depend on where the row stands, beyond doubt.
bool depends_on_order(const Column& column, const RowSet& rows);

}  // namespace sprat::table
