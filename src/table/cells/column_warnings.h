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
  void review_strays(const ColumnState& state);
  void review_numbers(const ColumnState& state);
  void review_units(const ColumnState& state);
  void review_changed_units(const ColumnState& state);
  void review_dates(const ColumnState& state);
  void review_changed_dates(const ColumnState& state);
  void review_mixture(const ColumnState& state);
  bool review_unread_units(const ColumnState& state);
  void review_quotes(const Column& column);
  void review_levels(const ColumnState& state);

  Table& table_;
  std::map<std::string, std::size_t> counts_;
};

/// Fails if a column whose kind was asked for is mostly something else. One good cell is enough if
/// the user named it in an option, and for a `lenient` one so is having only a few different words.
void check_declared_kind(const Table& table, const ColumnState& state);

}  // namespace sprat::table
