// Where an axis begins and ends, and where its ticks go.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/html/plot.h"

namespace sprat::report {

class AxisLayout {
 public:
  struct Tick {
    double value = 0;
    std::string label;
  };

  /// Covers those of `values` that `axis` can show, with about `ticks` ticks. If `round_ends`,
  /// it is lengthened to round values.
  AxisLayout(const Axis& axis, std::span<const double> values, int ticks, bool round_ends);

  /// From 0 at the low end to 1 at the high end. NaN for a value that cannot be shown.
  double place(double value) const;

  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  bool shows(double value) const;
  void widen();
  void tick_evenly(int ticks, bool round_ends);
  void tick_at_powers(int ticks, bool round_ends);

  Axis::Unit unit_;
  Axis::Scale scale_;
  double low_ = 0;
  double high_ = 1;
  std::vector<Tick> ticks_;
};

/// To three digits, in the multiple of `unit` that suits it: "1.25 ms".
std::string in_units(double value, Axis::Unit unit);

}  // namespace sprat::report
