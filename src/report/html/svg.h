// Draws a plot. Its classes get their colours from the page's style sheet.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "report/html/plot.h"

namespace sprat::report {

constexpr int picture_width = 860;

/// The `<svg>` element, without the title or the legend.
std::string as_svg(const Plot& plot);

/// The classes that give the series at `position` its colour and stroke.
std::string series_classes(const Series& series, std::size_t position);
std::string colour_class(std::size_t colour);

/// Of each run of points whose x has the same whole part, keeps the first, the last, the lowest,
/// the highest and one gap (a NaN y). Drawn at one pixel to the unit, that is the same line.
std::vector<Point> thinned(std::span<const Point> points);

}  // namespace sprat::report
