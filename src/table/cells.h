// Reading a column's cells, whether they are in memory or on disk.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "table/table.h"

namespace sprat {

/// Cells on disk are read a page at a time, so rows should be asked for in rising order.
/// For one thread; the column must outlive it.
class Cells {
 public:
  /// A page starts at the row that is asked for, and has at most `page_rows`.
  explicit Cells(const Column& column, std::size_t page_rows = 8192)
      : column_(column), stored_(column.stored.has_value()), page_rows_(page_rows) {}

  /// Of numbers and dates.
  double number(std::size_t row) {
    if (!stored_) return column_.number(row);
    if (row - first_ >= numbers_.size()) load(row);
    return numbers_[row - first_];
  }

  /// Of categories and text.
  std::int32_t code(std::size_t row) {
    if (!stored_) return column_.codes[row];
    if (row - first_ >= codes_.size()) load(row);
    return codes_[row - first_];
  }

  bool is_missing(std::size_t row) {
    return column_.is_coded() ? code(row) == missing_code : std::isnan(number(row));
  }

 private:
  void load(std::size_t row);

  const Column& column_;
  bool stored_;
  std::size_t page_rows_;
  std::size_t first_ = 0;
  std::vector<float> floats_;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
};

/// The first row that has this level. There is one.
std::size_t first_row_of(const Column& column, std::size_t level);

/// Gives each of `columns` room for `rows` cells in one new scratch file: codes if it is coded, and
/// otherwise numbers of type `numbers`.
void store_on_disk(std::span<Column* const> columns, std::size_t rows, StoredCells::Type numbers);

/// Some of a table's rows, in rising order, as a table in memory. It keeps their line numbers and
/// all the levels.
Table gather_rows(const Table& table, std::span<const std::uint32_t> rows);

/// What the cells that are in memory take.
double bytes_held(const Column& column);
double bytes_held(const Table& table);

}  // namespace sprat
