#include "report/recorders/trace.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"

namespace sprat::report {

void Trace::Stretch::absorb(const Stretch& other) {
  sum = {sum.x + other.sum.x, sum.y + other.sum.y};
  if (other.lowest.y < lowest.y) lowest = other.lowest;
  if (other.highest.y > highest.y) highest = other.highest;
  count += other.count;
}

void Trace::add(Point point) {
  if (!std::isfinite(point.y)) return;
  const Stretch single = {point, point, point, 1};
  if (!empty() && stretches_.back().count < stretch_length_)
    return stretches_.back().absorb(single);
  if (stretches_.size() == capacity) {
    for (std::size_t pair = 0; pair < capacity / 2; ++pair) {
      stretches_[2 * pair].absorb(stretches_[2 * pair + 1]);
      stretches_[pair] = stretches_[2 * pair];
    }
    stretches_.resize(capacity / 2);
    stretch_length_ *= 2;
  }
  stretches_.push_back(single);
}

std::vector<Point> Trace::extremes() const {
  std::vector<Point> points;
  for (const Stretch& stretch : stretches_) {
    const auto [first, second] =
        std::ranges::minmax(stretch.lowest, stretch.highest, {}, &Point::x);
    points.push_back(first);
    if (first.x != second.x || first.y != second.y) points.push_back(second);
  }
  return points;
}

std::size_t Trace::points_per_mean(std::size_t most) const {
  return divide_up(stretches_.size(), most) * stretch_length_;
}

std::vector<Point> Trace::means(std::size_t most) const {
  const std::size_t group = divide_up(stretches_.size(), most);
  std::vector<Point> points;
  for (std::size_t first = 0; first < stretches_.size(); first += group) {
    Stretch all = stretches_[first];
    for (std::size_t next = first + 1; next < std::min(first + group, stretches_.size()); ++next)
      all.absorb(stretches_[next]);
    const auto count = static_cast<double>(all.count);
    points.push_back({all.sum.x / count, all.sum.y / count});
  }
  return points;
}

}  // namespace sprat::report
