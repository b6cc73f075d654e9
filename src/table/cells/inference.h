// From the statistics of a table's columns to the kind and format of each.
#pragma once

#include <cstddef>
#include <forward_list>
#include <optional>
#include <span>

#include "sprat/read_options.h"
#include "table/cells/column_stats.h"
#include "table/reader.h"
#include "table/table.h"

namespace sprat::table {

struct ColumnPlan {
  bool booleans = false;  ///< True and false count as 1 and 0.
  bool decimal_guessed = false;
  bool order_guessed = false;
  bool order_given = false;  ///< By an option or a model.
};

/// A column while it is being read.
struct ColumnState {
  std::size_t position = 0;
  Column& column;
  ColumnRequest request;
  ColumnStats stats;
  std::forward_list<std::string> examples;  ///< For those of `stats` that the source does not hold.
  ColumnPlan plan;
  Strays strays;

  // What the scan has stored already.
  bool typed = false;  ///< Numbers or dates that the format holds as such. Nothing is inferred.
  std::optional<char> floats_with;  ///< Its numbers as float32, read with this decimal mark.
  bool has_codes = false;           ///< Its cells as categories.
};

/// Sets the plan, the kind and the format of each column that is neither skipped nor `typed`.
void plan_columns(std::span<ColumnState> columns, std::size_t rows, const ReadOptions& options,
                  char delimiter);

/// The cells that are numbers under its plan.
std::size_t count_numbers(const ColumnState& state);

/// Whether float32 would merge values in this range that a double keeps apart.
bool needs_double(double least, double greatest);

/// The kind of a column that was read as categories. Numbers with placeholders, timestamps and
/// free text can be told only from its distinct values.
ColumnKind kind_from_levels(const ColumnState& state, std::size_t rows);

}  // namespace sprat::table
