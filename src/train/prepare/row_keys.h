// What --group-column and --time-column say about each row.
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

  bool empty() const { return groups.empty() && times.empty(); }
  /// Those of some of the rows.
  RowKeys of(std::span<const RowIndex> rows) const;
};

/// The keys of `rows`, which rise. `reader` read `table` within `budget`, and did not skip the time
/// column. A row with no group or no time is an error.
RowKeys read_row_keys(table::Reader& reader, const table::Table& table,
                      std::optional<std::size_t> group, std::optional<std::size_t> time,
                      std::span<const std::uint32_t> rows, const table::Budget& budget);

}  // namespace sprat::training
