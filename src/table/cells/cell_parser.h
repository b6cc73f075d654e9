// One cell as its column's format and plan read it. Nothing here sees another row.
#pragma once

#include <optional>
#include <string_view>

#include "table/cell_reader.h"
#include "table/cells/column_state.h"

namespace sprat::table {

// `text` is trimmed.

/// Whatever the column's kind.
std::optional<double> read_number(std::string_view text, const ColumnState& state);

/// A number or a date, as the column's kind says.
std::optional<double> read_value(std::string_view text, const ColumnState& state);

}  // namespace sprat::table
