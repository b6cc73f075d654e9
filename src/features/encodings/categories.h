// Categories, for a dense layer and for an embedding.
#pragma once

#include "features/encodings/formula.h"

namespace sprat::features {

/// 1 where a category has this level, otherwise 0.
struct OneHot {
  static constexpr const char* name = "indicator";
  using Cell = Level;
  using Output = double;

  Level level = 0;

  static void fields(auto& self, const auto& visit) { visit("level", self.level); }
  void check(const auto& column, const auto& require) const {
    require(level < column.levels.size(), "level");
  }
  static auto encode(const auto& get, const auto& cell) {
    return cast<double>(cell == get(&OneHot::level));
  }
  Output missing() const { return 0; }
};

/// Each of the first `common` levels has a row of its own. Rare and unseen levels share the next.
struct Ordinal {
  static constexpr const char* name = "category";
  using Cell = Level;
  using Output = Row;

  std::size_t common = 0;

  static void fields(auto& self, const auto& visit) { visit("common", self.common); }
  void check(const auto& column, const auto& require) const {
    require(common <= column.levels.size() && rows() < most_embedding_rows, "common");
  }
  static auto encode(const auto& get, const auto& cell) {
    const auto shared = get(&Ordinal::common);
    return where(cell < shared, cell, shared);
  }
  Output missing() const { return common; }
  std::size_t rows() const { return common + 1; }
};

}  // namespace sprat::features
