#include "table/row_order.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace sprat::table {
namespace {

/// Calls `visit` with each number or code that is present, until that returns false.
bool all_present(const Column& column, const RowSet& rows, const auto& visit) {
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (!cells.is_missing(row) && !visit(column.is_coded() ? cells.code(row) : cells.number(row)))
      return false;
  }
  return true;
}

/// Whether each of several values has all its rows together, or else in long runs.
bool is_grouped(const Column& column, const RowSet& rows) {
  constexpr std::size_t long_run = 5;
  constexpr std::size_t most_values = 10'000;
  std::set<double> seen;
  double current = 0;
  std::size_t length = 0;
  bool short_runs = false;
  bool returns = false;
  const bool holds = all_present(column, rows, [&](double value) {
    if (length > 0 && value == current) return ++length > 0;
    short_runs = short_runs || (length > 0 && length < long_run);
    returns = !seen.insert(value).second || returns;
    current = value;
    length = 1;
    return !(short_runs && (returns || seen.size() > most_values));
  });
  return holds && seen.size() > 1 && 2 * seen.size() <= rows.size();
}

/// The gaps in a sorted sample vary by about their own size, and those of a smooth curve hardly.
bool rises_unevenly(const Column& column, const RowSet& rows, double sign) {
  constexpr std::size_t shortest_piece = 10;
  std::size_t length = 0;
  double first = 0;
  double previous = 0;
  double gap = 0;
  double unevenness = 0;
  double gaps = 0;
  const bool rises = all_present(column, rows, [&](double number) {
    const double value = sign * number;
    if (length > 0 && value < previous) {
      // Only a fall of most of the way starts another sorted piece.
      if (length < shortest_piece || 4 * (previous - value) < previous - first) return false;
      length = 0;
    }
    if (length == 0) first = value;
    if (length > 1) {
      const double both = value - previous + gap;
      unevenness += both == 0 ? 1 : std::abs(value - previous - gap) / both;
      ++gaps;
    }
    gap = value - previous;
    previous = value;
    return ++length > 0;
  });
  // For a sorted sample the mean is a half.
  return rises && previous > first && unevenness > 0.3 * gaps;
}

/// Von Neumann's test. It finds waves that are too short to set one stretch of rows apart.
bool changes_smoothly(const Column& column, const RowSet& rows) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  double steps = 0;
  double previous = 0;
  all_present(column, rows, [&](double value) {
    if (++count > 1) steps += (value - previous) * (value - previous);
    const double off = value - mean;
    mean += off / count;
    squares += off * (value - mean);
    previous = value;
    return true;
  });
  // By chance, neighbours correlate by about one over the root of the count.
  return squares > 0 && 1 - steps / (2 * squares) > std::max(0.75, 4 / std::sqrt(count));
}

/// An analysis of variance over a few stretches of rows. A category has an indicator for each
/// level, though many levels share them.
bool differs_by_stretch(const Column& column, const RowSet& rows) {
  constexpr std::size_t indicators = 16;
  struct Stretch {
    double count = 0;
    std::array<double, indicators> sums{};

    double explained() const {
      double squares = 0;
      for (const double sum : sums) squares += sum * sum;
      return squares / std::max(count, 1.0);
    }
  };
  std::vector<Stretch> stretches(std::clamp<std::size_t>(rows.size() / 10, 2, 8));
  Stretch all;
  double squares = 0;
  std::optional<double> origin;
  all_present(column, rows, [&](double value) {
    if (!origin) origin = value;
    const double term = column.is_coded() ? 1 : value - *origin;
    const std::size_t slot = column.is_coded() ? static_cast<std::size_t>(value) % indicators : 0;
    Stretch& own = stretches[static_cast<std::size_t>(all.count) * stretches.size() / rows.size()];
    for (Stretch* stretch : {&own, &all}) {
      ++stretch->count;
      stretch->sums[slot] += term;
    }
    squares += term * term;
    return true;
  });
  double between = -all.explained();
  for (const Stretch& stretch : stretches) between += stretch.explained();
  const double total = squares - all.explained();
  // By chance, the share times the rows is a chi-square with fewer degrees than there are
  // stretches.
  const auto degrees = static_cast<double>(stretches.size());
  const double least = std::max(0.1, (degrees + 4 * std::sqrt(2 * degrees)) / all.count);
  return total > 0 && between > least * total;
}

}  // namespace

bool is_sorted_by(const Column& column, const RowSet& rows) {
  if (is_grouped(column, rows)) return true;
  return !column.is_coded() &&
         (rises_unevenly(column, rows, 1) || rises_unevenly(column, rows, -1));
}

RowSet longest_run(const Column& column, const RowSet& rows) {
  constexpr std::size_t most_run_rows = 10'000;
  std::vector<std::uint32_t> longest;
  std::vector<std::uint32_t> run;
  double current = 0;
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    const double value = column.is_coded() ? cells.code(row) : cells.number(row);
    if (value != std::exchange(current, value)) {
      if (run.size() > longest.size()) longest.swap(run);
      run.clear();
    }
    if (run.size() < most_run_rows) run.push_back(row);
  }
  return RowSet::of(run.size() > longest.size() ? run : longest);
}

bool depends_on_order(const Column& column, const RowSet& rows) {
  return differs_by_stretch(column, rows) || (!column.is_coded() && changes_smoothly(column, rows));
}

}  // namespace sprat::table
