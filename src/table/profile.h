// What is in a column, and whether a model can learn from it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "table/table.h"

namespace sprat::table {

/// Why a model should leave `column` out ("constant", "identifier: a different value in every
/// row", "free text", ...), or nothing if it is worth using. Cheap for an ordinary column.
std::optional<std::string> reason_to_ignore(const Column& column, std::size_t rows);

/// Whether it is neither empty nor constant.
bool varies(const Column& column, std::size_t rows);

/// Whether categories are taken for an identifier though their name does not suggest one.
bool is_ignored_on_its_values_alone(const Column& column, std::size_t rows);

/// Whether a column is named like an identifier and holds whole numbers, as `store_id` does. If
/// it is worth using at all, they are labels and not quantities.
bool holds_keys(const Column& column, std::size_t rows);

struct ColumnProfile {
  std::size_t distinct = 0;    ///< Exact, without missing values.
  std::optional<double> mean;  ///< For numbers, unless all are missing.
};

ColumnProfile profile(const Column& column, std::size_t rows);
/// The memory that takes.
std::size_t profile_bytes(const Column& column, std::size_t rows);

}  // namespace sprat::table
