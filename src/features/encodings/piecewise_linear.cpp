#include "features/encodings/piecewise_linear.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "features/rounding.h"

namespace sprat::features {
namespace {

/// Quantiles leave the thin tails without knots, and that is often where a rare class lives.
constexpr double widest_gap = 0.3;

struct Distinct {
  double value;
  double count;
};

std::vector<Distinct> count_distinct(const std::vector<double>& sorted) {
  std::vector<Distinct> distinct;
  for (const double value : sorted) {
    if (distinct.empty() || distinct.back().value != value) distinct.push_back({value, 0});
    ++distinct.back().count;
  }
  return distinct;
}

/// The rows that a bin should hold. A value that is more frequent, such as the zeros of a mostly
/// empty column, takes one bin and leaves the rest to the others.
double rows_per_bin(const std::vector<Distinct>& distinct, double rows, double bins) {
  double cap = rows / bins;
  for (int round = 0; round < 20; ++round) {
    double capped = 0;
    for (const Distinct& entry : distinct) capped += std::min(entry.count, cap);
    cap = capped / bins;
  }
  return cap;
}

/// The median distance from `centre` of the values that differ from it, or 1 if none do.
double typical_distance(const std::vector<double>& values, double centre) {
  std::vector<double> distances;
  for (const double value : values) {
    if (value != centre) distances.push_back(std::abs(value - centre));
  }
  if (distances.empty()) return 1;
  std::ranges::sort(distances);
  return distances[distances.size() / 2];
}

}  // namespace

PiecewiseLinear PiecewiseLinear::fit(std::vector<double> values, std::size_t bins,
                                     bool rounds_singles) {
  std::ranges::sort(values);
  const auto quantile = [&](double share) {
    return values[static_cast<std::size_t>(
        std::round(share * static_cast<double>(values.size() - 1)))];
  };
  PiecewiseLinear curve = {.centre = quantile(0.5), .spread = quantile(0.75) - quantile(0.25)};
  if (curve.spread == 0) curve.spread = typical_distance(values, curve.centre);
  curve.spread = std::min(curve.spread, std::numeric_limits<double>::max());
  if (rounds_singles && std::ranges::count(values, curve.centre) == 1)
    curve.centre = round_down(curve.centre, curve.spread / 20);

  const std::vector<Distinct> distinct = count_distinct(values);
  const double cap =
      rows_per_bin(distinct, static_cast<double>(values.size()), static_cast<double>(bins));
  curve.knots = {-limit};
  double since_knot = cap;
  double previous = values.front() - curve.spread;
  for (const Distinct& entry : distinct) {
    since_knot += entry.count;
    double knot = scale(parameters_of(curve), entry.value);
    const bool due =
        since_knot >= cap || knot - curve.knots.back() >= widest_gap || &entry == &distinct.back();
    if (!due) continue;
    if (rounds_singles && entry.count == 1) {
      const auto round = &entry == &distinct.front() ? round_down : round_up;
      knot = scale(parameters_of(curve), round(entry.value, (entry.value - previous) / 4));
    }
    if (knot <= curve.knots.back() || knot >= limit) continue;
    previous = entry.value;
    curve.knots.push_back(knot);
    since_knot = 0;
  }
  curve.knots.push_back(limit);
  return curve;
}

double PiecewiseLinear::value_at(double position) const {
  const std::size_t row = std::min(static_cast<std::size_t>(position), knots.size() - 2);
  const double scaled = std::lerp(knots[row], knots[row + 1], position - static_cast<double>(row));
  return centre + spread * scaled / std::sqrt(1 - scaled * scaled / (limit * limit));
}

}  // namespace sprat::features
