// What is in a column, and whether a model can learn from it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/language.h"
#include "table/row_set.h"
#include "table/table.h"

namespace sprat::table {

// A reason to ignore a column is stored in models and listed in JSON, so it is always the English.
// It goes through `translated` where it is shown.
inline constexpr const char* free_text = tr_later("free text");
inline constexpr const char* mostly_single = tr_later("identifier: most values occur only once");

/// Why a model of `target` that learns from `rows` should leave a column out ("constant",
/// "identifier: a different value in every row", "free text", ...), or nothing if it is worth
/// using. Cheap for an ordinary column.
std::optional<std::string> reason_to_ignore(const Table& table, std::size_t column,
                                            const RowSet& rows, std::size_t target);
/// The same going by the column alone.
std::optional<std::string> reason_to_ignore(const Column& column, std::size_t rows);

/// A value in so many rows is no accident, as a row that was entered twice is.
std::size_t frequent_count(std::size_t rows);

/// Whether some of its values are frequent, though most may be single: a few large merchants among
/// many.
bool has_frequent_values(const Column& column, const RowSet& rows);

/// Whether it is neither empty nor constant.
bool varies(const Column& column, const RowSet& rows);

/// Whether it is text, or categories of which most occur once. A few may be frequent all the same.
bool has_mostly_single_levels(const Column& column, const RowSet& rows);

/// Whether categories mostly occur once, though their name does not suggest an identifier.
bool is_ignored_on_its_values_alone(const Column& column, std::size_t rows);

/// Whether a column is named like an identifier and holds whole numbers, as `store_id` does. If
/// it is worth using at all, they are labels and not quantities.
bool holds_keys(const Column& column, std::size_t rows);

struct ColumnProfile {
  std::size_t present = 0;
  std::size_t distinct = 0;    ///< Exact, without missing values.
  std::size_t frequent = 0;    ///< The rows whose value occurs often enough to learn from.
  std::optional<double> mean;  ///< For numbers, unless all are missing.
};

ColumnProfile profile(const Column& column, const RowSet& rows);
inline ColumnProfile profile(const Column& column, std::size_t rows) {
  return profile(column, RowSet(rows));
}

/// The part of a whole column's profile that is several times quicker to find.
struct ColumnSummary {
  std::size_t distinct = 0;
  std::optional<double> mean;
};

ColumnSummary summarize(const Column& column, std::size_t rows);

/// The memory that either takes.
std::size_t profile_bytes(const Column& column, std::size_t rows);

}  // namespace sprat::table
