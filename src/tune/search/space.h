// The settings that a search tries.
#pragma once

#include <array>
#include <cstddef>

#include "base/random.h"
#include "sprat/recipe.h"
#include "train/prepare.h"

namespace sprat::tuning {

/// A trial's settings, each from -1 to 1. All zeros are `train`'s own choice.
struct SearchPoint {
  /// Width, depth, activation, batch size, epochs, waves, smoothness and the sparse tables' rate.
  /// Trials that agree on these can be members of one job.
  std::array<double, 8> shape{};
  /// Rate, weight decay, dropout and selection.
  std::array<double, 4> rates{};
};

SearchPoint random_point(Random& random);
/// Takes each setting from one of the two, and moves some a little.
SearchPoint cross(const SearchPoint& first, const SearchPoint& second, Random& random);

class Space {
 public:
  /// A member trains on `member_rows`. The first two arguments must outlive this.
  Space(const training::Prepared& prepared, const Hyperparameters& options,
        std::size_t member_rows);

  /// What the options give stays as they give it.
  Recipe recipe(const SearchPoint& point) const;

 private:
  const training::Prepared& prepared_;
  const Hyperparameters& options_;
  std::size_t member_rows_;
  Recipe centre_;
  std::size_t most_waves_ = 0;
  bool has_sparse_tables_ = false;
};

}  // namespace sprat::tuning
