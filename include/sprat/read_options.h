#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace sprat {

enum class ColumnKind { number, category, date, text };

/// Which comes first in a date such as 03/04/25.
enum class DateOrder { day_first, month_first, year_first };

/// Rises when a release reads some table differently. Models and checkpoints store theirs.
inline constexpr int latest_reading_rules = 3;

/// Overrides for what sprat otherwise detects when it reads a table.
/// A column is given by its name, or else by its position counted from 1.
struct ReadOptions {
  std::optional<bool> header;
  std::optional<char> delimiter;  ///< A space stands for runs of spaces and tabs.
  std::optional<char> decimal;    ///< '.' or ','.
  std::optional<std::string> encoding;
  std::optional<std::size_t> skip_lines;  ///< Lines above the header or the first row.
  std::optional<char> comment;            ///< Lines that start with it are skipped.
  std::optional<DateOrder> date_order;
  /// Spellings of a missing value, in place of the usual ones. An empty cell is always missing.
  std::optional<std::vector<std::string>> missing;
  std::vector<std::string> numeric;      ///< Columns to read as numbers.
  std::vector<std::string> categorical;  ///< Columns to read as categories.
  std::vector<std::string> dates;        ///< Columns to read as dates or times.
  bool keep_totals = false;              ///< Rows that add up other rows are data too.
  std::vector<std::string> text;         ///< Columns to read as free text.
  /// Of a workbook, by name or by position from 1. Default: the first that is shown and has cells.
  std::optional<std::string> sheet;
  /// The version of the reading rules. A model or a checkpoint replaces it with its own.
  int rules = latest_reading_rules;
};

}  // namespace sprat
