// From the tallies of a table's columns to the kind and format of each.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sprat/read_options.h"
#include "table/csv/survey.h"
#include "table/reader.h"
#include "table/table.h"

namespace sprat::table {

struct ColumnPlan {
  ColumnKind kind = ColumnKind::number;
  CellFormat format;
  bool booleans = false;  ///< True and false count as 1 and 0.
  bool decimal_guessed = false;
  bool order_guessed = false;
  bool order_given = false;  ///< By an option or a model.
};

/// `tallies` and `requests` have one entry for each column.
std::vector<ColumnPlan> plan_columns(std::span<const Tally> tallies,
                                     std::span<const ColumnRequest> requests, std::size_t rows,
                                     const ReadOptions& options, char delimiter);

/// The cells that are numbers under `plan`.
std::size_t count_numbers(const Tally& tally, const ColumnPlan& plan);

/// Whether float32 would merge values in this range that a double keeps apart.
bool needs_double(double least, double greatest);

/// Whether a column that was read as categories is really measurements, with a placeholder
/// such as "unknown" in up to half of its cells.
bool is_numbers_with_placeholders(const Column& column, const Tally& tally, const ColumnPlan& plan,
                                  std::size_t rows);

/// Whether a column of long codes that would be ignored is really microseconds or nanoseconds since
/// 1970.
bool is_timestamps(const Column& column, const Tally& tally, std::size_t rows);

/// Whether a column of categories is really free text.
bool is_free_text(const Column& column, std::size_t rows);

}  // namespace sprat::table
