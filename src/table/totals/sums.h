// The sums of a run of rows, and whether another row repeats them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "table/totals/marks.h"

namespace sprat::table {

/// A column of numbers, read with one decimal mark. If the mark is in doubt, the column has two.
struct Track {
  std::size_t column = 0;
  char decimal = '.';
};

struct TrackSum {
  double sum = 0;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  double unit = HUGE_VAL;     ///< Of the finest decimal place that is written.
  std::uint64_t divisor = 0;  ///< The greatest common one, in ten-thousandths.
  std::uint32_t count = 0;
  std::uint32_t nonzero = 0;

  static TrackSum of(double value, double unit);
  double largest() const { return count == 0 ? 0 : std::max(-least, greatest); }
};

/// One row, or several.
struct RowSums {
  std::size_t rows = 0;
  std::vector<TrackSum> tracks;

  void add(const RowSums& other);
};

enum class Verdict : std::uint8_t {
  none,
  copy,      ///< Of the only row of its group, as a repeated row is too.
  possible,  ///< It fits, but could by chance. Other totals must bear it out.
  likely,    ///< Unless most rows with its mark are no totals.
  certain,
};

/// Takes rows in order, and tells which are totals of those before them: of a group, or of several
/// groups that had totals of their own.
class TotalsMatcher {
 public:
  explicit TotalsMatcher(std::span<const Track> tracks) : tracks_(tracks), groups_(1) {}

  /// Adds the row to the sums, unless it is at least as sure a total as `least`.
  Verdict offer(const RowSums& row, Mark mark, Verdict least);
  /// For rows that are known to be no totals.
  void add(const RowSums& rows) {
    groups_.back().add(rows);
    all_.add(rows);
  }
  void end_group();
  /// How many rows the latest total stood for.
  std::size_t rows_covered() const { return groups_.end()[-2].rows; }

 private:
  Verdict judge_against(const RowSums& members, const RowSums& row, Mark mark, double tries) const;

  std::span<const Track> tracks_;
  /// Cut at totals, and at marked rows. The last is open, and may be empty.
  std::deque<RowSums> groups_;
  RowSums all_;
  RowSums members_;
};

}  // namespace sprat::table
