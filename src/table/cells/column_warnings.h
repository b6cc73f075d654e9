// Telling the user where reading a column took a guess or lost cells.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "table/cells/inference.h"
#include "table/csv/convert.h"
#include "table/csv/survey.h"
#include "table/table.h"

namespace sprat::table {

/// Adds to a table's warnings, at most a few of each code.
class ColumnWarnings {
 public:
  explicit ColumnWarnings(Table& table) : table_(table) {}

  void review(const Column& column, const Tally& tally, const ColumnPlan& plan,
              const Strays& strays);

  /// For categories or keys whose `row` was stored as a float too large to be exact.
  void rounded_code(const Column& column, std::size_t row);

  /// For text that was read as numbers, in which two spellings became one.
  void merged_numbers(const Column& column, const std::string& first, const std::string& second);

  /// Sums up the warnings that were held back.
  void finish();

 private:
  void review_numbers(const Column& column, const Tally& tally, const ColumnPlan& plan);
  void review_dates(const Column& column, const Tally& tally, const ColumnPlan& plan);
  void review_mixture(const Column& column, const Tally& tally);
  void review_quotes(const Column& column);
  void review_levels(const Column& column);
  void add(const std::string& code, const Column& column, const Example& example,
           const std::string& message);

  Table& table_;
  std::map<std::string, std::size_t> counts_;
};

/// Fails if a column whose kind was asked for is mostly something else. With `insisted`, the user
/// named it in an option, and one good cell is enough.
void check_declared_kind(const Table& table, const Column& column, const Strays& strays,
                         bool insisted);

}  // namespace sprat::table
