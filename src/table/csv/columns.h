// From indexed rows to typed columns: survey, decide, convert.
#pragma once

#include <span>

#include "sprat/read_options.h"
#include "table/csv/chunks.h"
#include "table/csv/row_cursor.h"
#include "table/reader.h"
#include "table/table.h"

namespace sprat::table {

/// Fills the columns of `table`, which are named, and adds their warnings. Those that an option
/// names are marked `declared` already. `decimal` is the mark to try first.
Oddities read_columns(const RowIndex& index, std::span<const ColumnRequest> requests,
                      const ReadOptions& options, char decimal, Table& table);

/// Moves a column's `wide` numbers to `narrow`, unless that would merge some.
void narrow_if_harmless(Column& column);

}  // namespace sprat::table
