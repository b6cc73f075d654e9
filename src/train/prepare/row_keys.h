// What a split must respect: each row's group, its time, and the row that it repeats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/dataset.h"
#include "table/reader.h"

namespace sprat::training {

/// Each list is empty, or has an entry for each row of a dataset.
struct RowKeys {
  std::string group_column;
  std::string time_column;
  std::vector<std::uint32_t> groups;
  std::vector<double> times;
  std::vector<RowIndex> originals;  ///< The first row of which each is a copy, or else itself.

  bool has_groups_or_times() const { return !groups.empty() || !times.empty(); }
  bool is_copy(RowIndex row) const { return !originals.empty() && originals[row] != row; }
  std::size_t copies() const;
  /// Those of some of the rows.
  RowKeys of(std::span<const RowIndex> rows) const;
};

/// The keys of `rows`, which rise. `reader` read `table` within `budget`, and did not skip the time
/// column. A row with no group or no time is an error.
RowKeys read_row_keys(table::Reader& reader, const table::Table& table,
                      std::optional<std::size_t> group, std::optional<std::size_t> time,
                      std::span<const std::uint32_t> rows, const table::Budget& budget);

}  // namespace sprat::training
