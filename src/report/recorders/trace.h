#pragma once

#include <cstddef>
#include <vector>

#include "report/html/plot.h"

namespace sprat::report {

/// A series of any length in bounded memory. As it grows, neighbouring points merge into stretches
/// of equal count, each of which keeps its mean and its extremes.
class Trace {
 public:
  static constexpr std::size_t capacity = 2048;

  /// In order of x. A y that is not finite is left out.
  void add(Point point);

  bool empty() const { return stretches_.empty(); }

  /// The lowest and the highest point of each stretch: every point, until some have merged.
  std::vector<Point> extremes() const;
  /// At most `most` means, each over `points_per_mean(most)` points but for the last.
  std::vector<Point> means(std::size_t most) const;
  std::size_t points_per_mean(std::size_t most) const;

 private:
  struct Stretch {
    Point sum;
    Point lowest;
    Point highest;
    std::size_t count = 0;

    void absorb(const Stretch& other);
  };

  std::vector<Stretch> stretches_;
  std::size_t stretch_length_ = 1;
};

}  // namespace sprat::report
