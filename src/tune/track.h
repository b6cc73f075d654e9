// Which rows play which part in a search.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tune/heat.h"

namespace sprat::tuning {

struct Track {
  Course course;
  /// The first so many lanes are for trials, and leave out the rows that are set aside. The rest
  /// are for the refit, and have them all. The last of those holds nothing out.
  std::size_t trial_lanes = 0;
  /// So many lanes hold out rows enough to judge a trial by, or are all the folds of one cut.
  std::size_t judging_lanes = 0;
  std::size_t member_rows = 0;  ///< The most in any trial's lane.
};

/// Fails if the table is too small.
Track lay_track(const training::Prepared& prepared, std::uint64_t seed);

}  // namespace sprat::tuning
