#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sprat::table {

/// Numbers strings from 0, in order of first appearance. Unlike std::unordered_map it allocates
/// nothing for a short string, which matters in a column of a million identifiers.
class Dictionary {
 public:
  std::int32_t code(std::string_view level);
  std::optional<std::int32_t> find(std::string_view level) const;

  const std::vector<std::string>& levels() const { return levels_; }
  std::vector<std::string> take_levels() && { return std::move(levels_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = -1;
  };

  /// Of the slot that holds `level`, or else of the empty one that would.
  std::size_t place_of(std::string_view level, std::uint32_t hash) const;
  void grow();

  std::vector<std::string> levels_;
  std::vector<Slot> slots_;  ///< Linear probing. A power of two long, and at most half full.
};

}  // namespace sprat::table
