// Telling the user where reading a column took a guess or lost cells.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "table/cells/inference.h"
#include "table/table.h"

namespace sprat::table {

/// Adds to a table's warnings, at most a few of each code.
class ColumnWarnings {
 public:
  explicit ColumnWarnings(Table& table) : table_(table) {}

  void review(const ColumnState& state);

  /// `message` follows the cell's place, its text and its column.
  void add(const std::string& code, const Column& column, const Example& example,
           const std::string& message);
  /// `message` follows the table's name.
  void add(const std::string& code, const std::string& message);

  /// Sums up the warnings that were held back.
  void finish();

 private:
  void review_numbers(const ColumnState& state);
  void review_dates(const Column& column, const ColumnStats& stats, const ColumnPlan& plan);
  void review_mixture(const Column& column, const ColumnStats& stats);
  void review_quotes(const Column& column);
  void review_levels(const Column& column);

  Table& table_;
  std::map<std::string, std::size_t> counts_;
};

/// Fails if a column whose kind was asked for is mostly something else. With `insisted`, the user
/// named it in an option, and one good cell is enough.
void check_declared_kind(const Table& table, const Column& column, const Strays& strays,
                         bool insisted);

}  // namespace sprat::table
