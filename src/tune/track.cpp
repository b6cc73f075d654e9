#include "tune/track.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "train/splits.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t least_rows = 20;
constexpr std::size_t folds = 10;
constexpr std::size_t rows_to_set_aside = 2000;
constexpr std::size_t rows_to_judge_by = 3000;

/// A small table is cut several times over. A large one has no time for all folds of one cut.
std::size_t lanes_for(std::size_t rows) {
  return rows < 5000 ? 3 * folds : rows < 100000 ? folds : 4;
}

void add_lanes(Course& course, const training::Population& all, std::span<const RowIndex> among,
               std::size_t count, Random& random) {
  const std::size_t end = course.lanes.size() + count;
  while (course.lanes.size() < end) {
    for (training::Split& split : training::split_rows(all, among, folds, random.next())) {
      if (course.lanes.size() < end)
        course.lanes.push_back({std::move(split.train), std::move(split.scored)});
    }
  }
}

}  // namespace

Track lay_track(const training::Prepared& prepared, std::uint64_t seed) {
  std::vector<RowIndex> rows(prepared.data.rows());
  if (rows.size() < least_rows) {
    fail(fmt::format("{}: {} too few to train on some, choose by others and score on the rest.",
                     prepared.name, count_of(rows.size(), "row is", "rows are")),
         fmt::format("Give at least {}, or use `sprat train`.", least_rows));
  }
  std::iota(rows.begin(), rows.end(), 0);
  const training::Population all = {prepared.name, prepared.data, prepared.target.task,
                                    prepared.keys};
  Random random(seed);
  // After a refit on a stream, only the rows that it leaves out can give the score.
  const std::size_t parts =
      std::clamp<std::size_t>(prepared.reserved_rows() / rows_to_set_aside, 6, 50);
  training::Split first = std::move(training::split_rows(all, rows, parts, random.next()).front());

  Track track = {{prepared, {}, std::move(first.scored)}, lanes_for(rows.size())};
  add_lanes(track.course, all, first.train, track.trial_lanes, random);
  for (const Lane& lane : track.course.lanes)
    track.member_rows = std::max(track.member_rows, lane.rows.size());
  track.judging_lanes =
      std::min(divide_up(rows_to_judge_by, track.course.lanes.front().held_out.size()), folds);
  add_lanes(track.course, all, rows, std::min(track.trial_lanes, folds), random);
  track.course.lanes.push_back({std::move(rows), {}});
  return track;
}

}  // namespace sprat::tuning
