// The second pass over the cells, for the columns that the survey could not finish.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "system/machine.h"
#include "table/cells/level_book.h"
#include "table/csv/chunks.h"
#include "table/csv/survey.h"
#include "table/table.h"
#include "table/values.h"

namespace sprat::table {

/// Cells that are neither missing nor of their column's kind.
struct Strays {
  std::size_t count = 0;
  Example first;
};

struct Conversion {
  std::size_t position = 0;
  Column* column = nullptr;  ///< Its kind and format are set.
  bool booleans = false;
  Strays* strays = nullptr;  ///< Needed for numbers and dates.
  /// The levels to list even if the budget cannot hold all. Without it, a column that loses some
  /// of its commonest levels is left with the filter that would keep them in a second conversion.
  LevelFilter needed;
};

/// A trimmed cell as a number or a date, as the kind and format of `column` say.
std::optional<double> parse_value(std::string_view text, const Column& column, bool booleans);

/// Whether the budget holds columns of so many `bytes`.
bool fits_in_memory(const RowIndex& index, double bytes);

/// Fills `wide`, or `codes` and `levels`, and `missing`, which includes the strays. The cells are
/// `stored` instead if the budget cannot hold them beside the `held` bytes of other columns.
/// The conversions are in the order of their columns.
void convert(const RowIndex& index, std::span<Conversion> conversions, const MissingValues& missing,
             double held);

template <typename T>
Buffer<T> allocate_column(std::size_t rows) {
  auto buffer = Buffer<T>::uninitialized(rows);
  system::advise_huge_pages(buffer.data(), rows * sizeof(T));
  return buffer;
}

}  // namespace sprat::table
