// A row's cells as numbers and a mark, going by the first rows of its table.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "table/totals/sums.h"
#include "table/values.h"

namespace sprat::table {

class RowParser {
 public:
  /// `head` has a row. `missing` outlives the parser.
  RowParser(const TextRows& head, const MissingValues& missing);

  std::span<const Track> tracks() const { return tracks_; }
  Mark parse(std::span<const std::string_view> cells, RowSums& row) const;

 private:
  const MissingValues& missing_;
  std::vector<Track> tracks_;
  std::vector<bool> labels_;  ///< Whether a column is one that names most rows.
};

}  // namespace sprat::table
