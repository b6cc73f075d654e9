// Numbering a column's levels when there may be too many to hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/cells/sorter.h"
#include "table/dictionary.h"
#include "table/table.h"

namespace sprat::table {

/// Whether a level must be listed even when there is no room for it.
using LevelFilter = std::function<bool(const std::string&)>;

/// Lists levels in order of first appearance until its room is used up. From then on it lists only
/// those that a filter needs or that would change a verdict of `levels.h`, and counts the others on
/// disk, by their 64-bit hashes.
class LevelBook {
 public:
  /// About what a listed level takes besides its text.
  static constexpr std::size_t bytes_per_level = 64;

  /// `column` has its format. `needed` may be empty. `width` is the table's.
  LevelBook(Column& column, std::size_t room, LevelFilter needed, std::size_t width);

  /// Adds the next chunk's levels, and renumbers its codes to match.
  void join(const std::vector<std::string>& levels, std::span<std::int32_t> codes);

  /// Sets the column's `levels` and `unlisted`. If some that are left out occur more than once,
  /// returns a filter for the commonest, with which a second reading would list them.
  LevelFilter finish() &&;

 private:
  /// A level in one chunk.
  struct Sighting {
    std::uint64_t hash;
    std::uint32_t order;  ///< Rises with the first row.
    std::uint32_t cells;
    std::uint32_t bytes;
    std::uint32_t spaces;

    auto operator<=>(const Sighting&) const = default;
  };

  std::int32_t code(const std::string& level);
  bool must_list(const std::string& level);
  bool is_witness(const std::string& level);

  Column& column_;
  std::size_t room_;
  LevelFilter needed_;
  std::size_t width_;
  Dictionary listed_;
  std::size_t used_ = 0;
  Sorter<Sighting> unlisted_;
  std::uint32_t sightings_ = 0;

  // What the listed levels have shown, once the room is used up.
  bool full_ = false;
  std::size_t words_ = 0;
  bool share_unit_ = false;
  bool holds_rows_ = false;
  bool has_unneeded_ = false;
};

}  // namespace sprat::table
