// Finding a category or a label among those that a model knows, however it is spelled.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "table/rules.h"

namespace sprat::features {

/// It tries ever looser likenesses, and gives up at the first that fits several levels. What it
/// finds for one spelling never depends on the others. For one thread.
class LevelMatcher {
 public:
  /// `levels` outlive it. `decimal` is the mark in those that are numbers.
  explicit LevelMatcher(std::span<const std::string> levels, table::Rules rules = {},
                        char decimal = '.')
      : levels_(levels), rules_(rules), decimal_(decimal) {}

  std::optional<std::size_t> find(const std::string& spelling);

 private:
  /// For each key its level, or `several`.
  using Index = std::unordered_map<std::string, std::size_t>;
  enum class Likeness { same, value, text, digits, rounded, date, day_and_month };

  /// `places` is for `rounded`.
  std::vector<std::string> keys_of(const std::string& text, Likeness likeness, int places) const;
  /// Of the keys of the levels under that likeness. Each is made when it is first needed.
  const Index& index(Likeness likeness, int places);

  std::span<const std::string> levels_;
  table::Rules rules_;
  char decimal_;
  std::map<std::pair<Likeness, int>, Index> indices_;
};

}  // namespace sprat::features
