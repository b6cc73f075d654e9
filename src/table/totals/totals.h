// Rows that add up or average other rows. Their numbers decide; a label only lowers the bar.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "sprat/error.h"
#include "table/frame.h"
#include "table/values.h"

namespace sprat::table {

/// A table's rows as text, before any column has a type.
class RowTexts {
 public:
  /// `place` identifies the row, and rises. `cells` are trimmed. Returns whether to go on.
  using Visit = FunctionRef<bool(std::size_t place, std::span<const std::string_view> cells)>;

  virtual ~RowTexts() = default;

  virtual std::size_t width() const = 0;
  /// Both give the cells of `columns`, which rise.
  virtual void visit_all(std::span<const std::size_t> columns, Visit visit) const = 0;
  virtual void visit_last(std::size_t rows, std::span<const std::size_t> columns,
                          Visit visit) const = 0;
  /// "sales.csv line 27"
  virtual std::string describe(std::size_t place) const = 0;
};

struct Totals {
  std::vector<std::size_t> places;  ///< Rising.
  std::vector<Warning> warnings;
};

/// All the rows are looked at only if the first or the last give cause.
Totals find_totals(const RowTexts& rows, const MissingValues& missing);

/// Takes them out of a frame. Their places are their rows.
Totals remove_totals(Frame& frame, const MissingValues& missing);

}  // namespace sprat::table
