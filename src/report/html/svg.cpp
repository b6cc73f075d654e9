#include "report/html/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "report/html/axis.h"
#include "report/html/markup.h"

namespace sprat::report {
namespace {

constexpr std::size_t palette_size = 8;
constexpr std::size_t most_dots = 40;
constexpr double letter_width = 7.5;  // A little above the mean.

// The picture, and the edges of the area within its axes.
constexpr int picture_height = 290;
constexpr double left = 82;
constexpr double right = picture_width - 26;
constexpr double top = 18;
constexpr double bottom = picture_height - 46;

/// The values along one direction that the axis must cover.
std::vector<double> coordinates(const Plot& plot, double Point::*direction,
                                const std::vector<Marker>& markers) {
  std::vector<double> values;
  for (const Series& series : plot.series) {
    for (const Point& point : series.points) values.push_back(point.*direction);
  }
  for (const Marker& marker : markers) values.push_back(marker.at);
  return values;
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : plot_(plot),
        x_(plot.x, coordinates(plot, &Point::x, plot.x_markers), 9, false),
        y_(plot.y, coordinates(plot, &Point::y, plot.y_markers), 5, true) {}

  std::string draw() {
    svg_ = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", picture_width,
                       picture_height, escaped(plot_.title));
    draw_axes();
    for (std::size_t position = 0; position < plot_.series.size(); ++position)
      draw_series(plot_.series[position], position);
    draw_markers();
    return svg_ + "\n</svg>";
  }

 private:
  double across(double x) const { return left + x_.place(x) * (right - left); }
  double down(double y) const { return bottom - y_.place(y) * (bottom - top); }

  void line(std::string_view style, Point from, Point to) {
    svg_ += fmt::format("\n<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>", style, from.x,
                        from.y, to.x, to.y);
  }

  void text(std::string_view style, Point at, std::string_view words) {
    svg_ += fmt::format("\n<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\">{}</text>", style, at.x,
                        at.y, escaped(words));
  }

  void draw_axes() {
    for (const AxisLayout::Tick& tick : y_.ticks()) {
      const double y = down(tick.value);
      line("grid", {left, y}, {right, y});
      text("end", {left - 8, y + 4}, tick.label);
    }
    for (const AxisLayout::Tick& tick : x_.ticks()) {
      const double x = across(tick.value);
      line("axis", {x, bottom}, {x, bottom + 5});
      text("middle", {x, bottom + 19}, tick.label);
    }
    line("axis", {left, bottom}, {right, bottom});
    text("middle", {(left + right) / 2, picture_height - 6}, plot_.x.label);
    svg_ += "<g transform=\"rotate(-90)\">";
    text("middle", {-(top + bottom) / 2, 13}, plot_.y.label);
    svg_ += "</g>";
  }

  void draw_series(const Series& series, std::size_t position) {
    std::vector<Point> pixels;
    for (const Point& point : series.points) {
      const double x = across(point.x);
      if (!std::isnan(x)) {
        pixels.push_back({x, down(point.y)});
      } else if (!pixels.empty()) {
        pixels.push_back({pixels.back().x, std::numeric_limits<double>::quiet_NaN()});
      }
    }
    std::string path;
    bool joined = false;
    const bool apart = series.stroke == Series::Stroke::dots;
    for (const Point& pixel : apart ? pixels : thinned(pixels)) {
      // A stretch begins with a stroke of no length, so that a lone point shows as a dot.
      if (!std::isnan(pixel.y))
        path += fmt::format("{}{:.1f} {:.1f}{}", joined ? "L" : "M", pixel.x, pixel.y,
                            joined ? "" : "h0");
      joined = !apart && !std::isnan(pixel.y);
    }
    svg_ +=
        fmt::format("\n<g class=\"{}\"><path d=\"{}\"/>", series_classes(series, position), path);
    if (series.points.size() <= most_dots && series.stroke != Series::Stroke::faint)
      draw_dots(series);
    svg_ += "</g>";
  }

  /// Each shows its value under the pointer.
  void draw_dots(const Series& series) {
    for (const Point& point : series.points) {
      const Point pixel = {across(point.x), down(point.y)};
      if (std::isnan(pixel.x) || std::isnan(pixel.y)) continue;
      svg_ += fmt::format(
          "\n<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\"><title>{}{}{}</title></circle>", pixel.x,
          pixel.y, escaped(series.name), series.name.empty() ? "" : ": ",
          escaped(
              tr("{} at {}", in_units(point.y, plot_.y.unit), in_units(point.x, plot_.x.unit))));
    }
  }

  void draw_markers() {
    std::array<double, 5> taken{};  // How far to the right each row of labels is filled.
    for (const Marker& marker : plot_.x_markers) {
      const double x = across(marker.at);
      if (std::isnan(x)) continue;
      line("marker", {x, top}, {x, bottom});
      const double length = 6 + letter_width * static_cast<double>(marker.label.size());
      const bool leftward = x + length > picture_width && x > length;
      const double start = leftward ? x - length : x;
      auto row = std::ranges::find_if(taken, [&](double filled) { return filled <= start; });
      if (row == taken.end()) row = std::ranges::min_element(taken);
      *row = start + length;
      text(leftward ? "note end" : "note",
           {leftward ? x - 5 : x + 5, top + 14 + 15 * static_cast<double>(row - taken.begin())},
           marker.label);
    }
    std::size_t shown = 0;
    for (const Marker& marker : plot_.y_markers) {
      const double y = down(marker.at);
      if (std::isnan(y)) continue;
      line("marker", {left, y}, {right, y});
      const bool leftward = shown++ % 2 == 0;
      text(leftward ? "note end" : "note", {leftward ? right - 2 : left + 2, y - 5}, marker.label);
    }
  }

  const Plot& plot_;
  AxisLayout x_;
  AxisLayout y_;
  std::string svg_;
};

}  // namespace

std::string as_svg(const Plot& plot) { return Drawing(plot).draw(); }

std::string colour_class(std::size_t colour) { return fmt::format("c{}", colour % palette_size); }

std::string series_classes(const Series& series, std::size_t position) {
  constexpr std::array strokes = {"solid", "dashed", "faint", "dots"};
  return fmt::format("series {} {}", strokes.at(static_cast<std::size_t>(series.stroke)),
                     colour_class(series.colour.value_or(position)));
}

std::vector<Point> thinned(std::span<const Point> points) {
  std::vector<Point> kept;
  for (std::size_t begin = 0, end = 0; begin < points.size(); begin = end) {
    std::size_t lowest = begin;
    std::size_t highest = begin;
    std::size_t gap = begin;
    const double column = std::floor(points[begin].x);
    for (end = begin + 1; end < points.size() && std::floor(points[end].x) == column; ++end) {
      const double y = points[end].y;
      if (std::isnan(y)) {
        gap = end;
        continue;
      }
      if (y < points[lowest].y || std::isnan(points[lowest].y)) lowest = end;
      if (y > points[highest].y || std::isnan(points[highest].y)) highest = end;
    }
    std::array chosen = {begin, lowest, highest, gap, end - 1};
    std::ranges::sort(chosen);
    std::for_each(chosen.begin(), std::unique(chosen.begin(), chosen.end()),
                  [&](std::size_t index) { kept.push_back(points[index]); });
  }
  return kept;
}

}  // namespace sprat::report
