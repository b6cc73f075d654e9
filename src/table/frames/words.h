// A frame's text, as columns. Each spelling is judged once, however many rows have it.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "table/cells/inference.h"
#include "table/csv/convert.h"
#include "table/csv/survey.h"
#include "table/frame.h"
#include "table/table.h"
#include "table/values.h"

namespace sprat::table {

/// Makes `column` a category: its levels are trimmed and in order of first appearance.
void code_words(const Words& words, const MissingValues& missing, Column& column);

/// The survey of a column that `code_words` filled. Its examples point into the levels.
Tally tally_levels(const Column& column, char decimal, const MissingValues& missing);

/// Fills `wide` from the levels, for a column whose kind has been changed to number or date.
/// The strays point into the levels, which are left for the caller to clear.
Strays parse_levels(Column& column, bool booleans);

/// The first two levels, such as 1.1 and 1.10, that are the same number.
std::optional<std::pair<std::size_t, std::size_t>> find_equal_levels(const Column& column);

}  // namespace sprat::table
