#include "train/trends/slope.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace sprat::training {
namespace {

constexpr std::size_t fewest_points = 10;
constexpr std::size_t stretches = 8;

struct Line {
  double slope = 0;
  double error = 0;  ///< The slope's standard error.
};

/// By weighted least squares. Nothing if the distances are all alike.
std::optional<Line> fit_line(std::span<const TrendPoint> points) {
  TrendPoint mean;
  for (const auto& [distance, effect, weight] : points)
    mean = {mean.distance + weight * distance, mean.effect + weight * effect, mean.weight + weight};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const auto& [distance, effect, weight] : points) {
    const double x = mean.distance / mean.weight - distance;
    const double y = effect - mean.effect / mean.weight;
    xx += weight * x * x;
    xy += weight * x * y;
    yy += weight * y * y;
  }
  if (points.size() < 3 || !(xx > 0)) return std::nullopt;
  const double variance = std::max(0.0, yy - xy * xy / xx) / static_cast<double>(points.size() - 2);
  return Line{xy / xx, std::sqrt(variance / xx)};
}

std::size_t count_within(std::span<const TrendPoint> points, double distance) {
  return static_cast<std::size_t>(
      std::ranges::upper_bound(points, distance, {}, &TrendPoint::distance) - points.begin());
}

/// Neighbours may err alike, as in a series that wanders, so the scatter of whole stretches counts
/// too.
std::optional<Line> fit_window(std::span<const TrendPoint> points) {
  std::vector<TrendPoint> means;
  const std::size_t length = std::max<std::size_t>(points.size() / stretches, 1);
  for (auto rest = points; !rest.empty();) {
    const std::size_t count = count_within(rest, rest[std::min(length, rest.size()) - 1].distance);
    TrendPoint sum;
    for (const auto& [distance, effect, weight] : rest.first(count))
      sum = {sum.distance + weight * distance, sum.effect + weight * effect, sum.weight + weight};
    means.push_back({sum.distance / sum.weight, sum.effect / sum.weight, sum.weight});
    rest = rest.subspan(count);
  }
  const std::optional<Line> fine = fit_line(points);
  const std::optional<Line> coarse = fit_line(means);
  if (!fine || !coarse) return std::nullopt;
  // As Student's t has it, an error that few points gave may be too small.
  return Line{fine->slope,
              std::max(fine->error, coarse->error) * (1 + 6 / static_cast<double>(points.size()))};
}

}  // namespace

double slope_at_end(std::span<const TrendPoint> points, double least_distance) {
  std::vector<Line> lines;  // Of windows that halve towards the end.
  for (std::size_t count = points.size(); count >= fewest_points;) {
    const std::optional<Line> line = fit_window(points.first(count));
    if (!line) break;
    lines.push_back(*line);
    const std::size_t next =
        count_within(points, std::max(points[count / 2].distance, least_distance));
    if (next >= count) break;
    count = next;
  }
  // Lepski's method: the widest window that no narrower one contradicts.
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (std::any_of(line + 1, lines.end(), [&](const Line& narrower) {
          return std::abs(narrower.slope - line->slope) > 3 * narrower.error;
        }))
      continue;
    // A window that has caught the last of a rise must not pass for a trend.
    const Line& half = line + 1 < lines.end() ? line[1] : *line;
    const bool plain = std::abs(line->slope) > 4 * line->error &&
                       half.slope * std::copysign(1.0, line->slope) > 3 * half.error;
    if (!plain) return 0;
    // A curve that bends is nearer its tangent in a narrower window.
    double steepness = std::abs(line->slope);
    for (const Line& narrower : std::span(line + 1, lines.end()))
      steepness = std::min(steepness, std::abs(narrower.slope) + 2 * narrower.error);
    return std::copysign(steepness, line->slope);
  }
  return 0;
}

}  // namespace sprat::training
