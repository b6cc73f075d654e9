// Telling copies of one row from independent rows that happen to be equal. docs/validation.md has
// the rule.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/dataset.h"
#include "runtime/context.h"
#include "train/prepare/row_hashes.h"

namespace sprat::training {

struct Prepared;

/// In a table that has copies, which rows they are.
class Repeats {
 public:
  /// `independent` are the rising hashes of the inputs that recur by chance. If the whole table was
  /// repeated so many `times`, rows with those inputs are still copies, in runs of that length.
  Repeats(std::vector<std::uint64_t> independent, std::size_t times, ColumnCells stamp,
          std::size_t own_width)
      : independent_(std::move(independent)), times_(times), stamp_(stamp), own_width_(own_width) {}

  /// The one column in which copies may differ, or null.
  const features::SourceColumn* stamp() const { return stamp_.source; }

  /// The same for a row and its copies. Nothing if rows with these inputs are independent.
  std::optional<std::uint64_t> identity(const Dataset& data, std::size_t row) const;

  /// For each row, the first of which it is a copy, or else itself.
  std::vector<RowIndex> originals(const Dataset& data) const;

 private:
  std::vector<std::uint64_t> independent_;
  std::size_t times_;
  ColumnCells stamp_;
  std::size_t own_width_;
};

/// Nothing if the table has no copies. A stream is read once.
std::optional<Repeats> find_repeats(const Prepared& prepared, Context& context);

}  // namespace sprat::training
