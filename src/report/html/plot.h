// A line plot, as plain data. svg.h draws it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace sprat::report {

struct Point {
  double x = 0;
  double y = 0;
};

/// Points in order of x, unless they are drawn as dots. One that is not finite, or not positive on
/// a log axis, leaves a gap.
struct Series {
  enum class Stroke { solid, dashed, faint, dots };

  std::string name;  ///< If empty, it is left out of the legend.
  std::vector<Point> points;
  Stroke stroke = Stroke::solid;
  std::optional<std::size_t> colour;  ///< An index into the palette. Default: its position.
};

struct Axis {
  /// What the values count, which decides how ticks are written: "2.5k", "20 ms", "4 GiB", "50%".
  enum class Unit { number, seconds, bytes, percent };
  enum class Scale { linear, log, log2 };

  std::string label;
  Unit unit = Unit::number;
  Scale scale = Scale::linear;
  std::vector<double> include;  ///< Values to show even if no point reaches them, such as 0.
};

/// A labelled line across the plot: a limit, or the place where something happened.
struct Marker {
  double at = 0;
  std::string label;
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Marker> x_markers;  ///< Upright lines.
  std::vector<Marker> y_markers;  ///< Level lines.
};

}  // namespace sprat::report
