// Numbering a column's levels when there may be too many to hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "table/cells/column_state.h"
#include "table/cells/external_sorter.h"
#include "table/dictionary.h"
#include "table/table.h"

namespace sprat::table {

/// Whether a level must be listed even when the budget cannot hold all.
using LevelFilter = std::function<bool(const std::string&)>;

/// Lists levels in order of first appearance until they take `capacity` bytes. From then on it
/// lists only those that a filter needs or that would change a decision or a warning, and counts
/// the others on disk, by their 64-bit hashes. Their spellings go to disk too.
class LevelEncoder {
 public:
  /// About what a listed level takes besides its text.
  static constexpr std::size_t bytes_per_level = 64;
  /// Enough for every decision that asks for many levels.
  static constexpr std::size_t fewest_listed = 32;

  /// The column has been planned. `rows` and `width` are the table's.
  LevelEncoder(const ColumnState& state, std::size_t capacity, std::size_t rows, std::size_t width);

  /// Adds the next chunk's levels, and renumbers its codes to match.
  void join(const std::vector<std::string>& levels, std::span<std::int32_t> codes);

  /// Whether a level has come that the capacity did not hold.
  bool is_full() const { return full_; }

  /// Sets the column's `levels` and `unlisted`. If some that are left out occur more than once,
  /// returns a filter for the commonest, with which a second reading would list them.
  LevelFilter finish() &&;

 private:
  /// A level in one chunk.
  struct ChunkLevel {
    std::uint64_t hash;
    std::uint32_t order;  ///< Rises with the first row.
    std::uint32_t cells;
    std::uint32_t bytes;
    std::uint32_t spaces;

    auto operator<=>(const ChunkLevel&) const = default;
  };

  std::int32_t code(const std::string& level);
  void keep_spellings(const std::vector<std::string>& levels, std::span<const std::int32_t> codes,
                      std::span<const std::int32_t> renumbered);
  bool must_list(const std::string& level);
  bool is_counterexample(const std::string& level);

  const ColumnState& state_;
  Column& column_;
  std::size_t capacity_;
  LevelFilter needed_;
  std::size_t width_;
  Dictionary listed_;
  std::size_t used_ = 0;
  ExternalSorter<ChunkLevel> unlisted_;
  std::uint32_t chunk_levels_ = 0;
  std::size_t rows_joined_ = 0;
  UnlistedLevels totals_;
  std::uint64_t spelled_to_;  ///< In the file of `totals_`.

  // What the listed levels have shown, once the capacity is used up.
  bool full_ = false;
  std::size_t words_ = 0;
  bool holds_rows_ = false;
  bool has_unneeded_ = false;
};

}  // namespace sprat::table
