// From the statistics of a table's columns to the kind and format of each.
#pragma once

#include <cstddef>
#include <span>

#include "sprat/read_options.h"
#include "table/cells/column_state.h"

namespace sprat::table {

/// Sets the plan, the kind and the format of each column that is neither skipped nor `typed`.
void plan_columns(std::span<ColumnState> columns, std::size_t rows, const ReadOptions& options,
                  char delimiter);

/// One cell in twenty may be a stray, or up to two cells of a small table.
bool has_few_strays(std::size_t good, std::size_t present);

/// Sets the clock of a column of dates: a model's, or the one that its offsets from UTC suggest.
void plan_clock(ColumnState& state);

/// The cells that are numbers under its plan.
std::size_t count_numbers(const ColumnState& state);

/// Whether float32 would merge values in this range that a double keeps apart.
bool needs_double(double least, double greatest);

/// Whether its levels are many numbers and only a few words, such as "unknown".
bool has_numbers_and_placeholders(const ColumnState& state);

/// The kind of a column that was read as categories. Numbers with placeholders, timestamps and
/// free text can be told only from its distinct values.
ColumnKind kind_from_levels(const ColumnState& state, std::size_t rows);

}  // namespace sprat::table
