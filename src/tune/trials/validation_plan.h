// Which rows play which part in a search.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tune/trials/batch.h"

namespace sprat::tuning {

struct ValidationPlan {
  SearchData shared;
  /// The first so many splits are for trials, and leave out the rows that are set aside. The rest
  /// are for the refit, and have them all. The last of those holds nothing out.
  std::size_t trial_splits = 0;
  /// So many splits hold out rows enough to judge a trial by, or are all the folds of one cut.
  std::size_t scoring_splits = 0;
  std::size_t member_rows = 0;  ///< The most in any trial's split.
};

/// Fails if the table is too small.
ValidationPlan plan_validation(const training::Prepared& prepared, std::uint64_t seed);

}  // namespace sprat::tuning
