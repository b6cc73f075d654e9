// Robust scaling of a number, and its piecewise-linear embedding.
#pragma once

#include <functional>

#include "features/encodings/calendar.h"
#include "features/encodings/formula.h"

namespace sprat::features {

/// A number, or a part of a date, as a place between two knots, each of which has a row.
struct PiecewiseLinear {
  static constexpr const char* name = "curve";
  using Cell = double;
  using Output = Interpolation<>;

  /// Scaled values approach this limit and never pass it.
  static constexpr double limit = 3;

  DatePart part = DatePart::whole;
  double centre = 0;
  double spread = 1;
  /// Rising scaled values, from `-limit` to `limit`. Those between lie at values of the data.
  std::vector<double> knots;

  /// Centres on the median, spreads by the interquartile range, and places about `bins` knots at
  /// quantiles, and a few more in the tails. `values` is not empty and holds no NaN. With
  /// `rounds_singles`, a centre or a knot that only one value holds is moved to a round number
  /// nearby.
  static PiecewiseLinear fit(std::vector<double> values, std::size_t bins,
                             bool rounds_singles = false);

  static void fields(auto& self, const auto& visit) {
    visit("part", self.part);
    visit("centre", self.centre);
    visit("spread", self.spread);
    visit("knots", self.knots);
  }
  void check(const auto& column, const auto& require) const {
    require(spread > 0, "spread");
    require(part == DatePart::whole || column.kind == ColumnKind::date, "part");
    require(rows() >= 2 && rows() < most_embedding_rows && knots.front() == -limit &&
                knots.back() == limit &&
                std::ranges::adjacent_find(knots, std::greater_equal()) == knots.end(),
            "knots");
  }

  /// Centred, divided by the spread, and clipped smoothly so that no outlier can dominate.
  static auto scale(const auto& get, const auto& value) {
    const auto x = clip((value - get(&PiecewiseLinear::centre)) / get(&PiecewiseLinear::spread),
                        -1e100, 1e100);
    return x / sqrt(1 + x * x / (limit * limit));
  }
  static auto fraction(const auto& scaled, const auto& low, const auto& high) {
    return clip((scaled - low) / (high - low), 0, 1);
  }
  static auto locate(const auto& scaled, const auto& edges) {
    const auto left = bucketize(scaled, edges);
    const auto low = gather(edges, left);
    return Interpolation{left, fraction(scaled, low, gather(edges, left + 1))};
  }
  static auto encode(const auto& get, const auto& value) {
    return locate(scale(get, date_part(value, get(&PiecewiseLinear::part))),
                  get(&PiecewiseLinear::knots));
  }
  /// The value at a position between the outermost knots of the data.
  double value_at(double position) const;
  /// As the median.
  Output missing() const { return locate(0.0, knots); }
  std::size_t rows() const { return knots.size(); }
};

}  // namespace sprat::features
