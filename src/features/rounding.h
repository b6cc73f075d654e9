// A number that one row holds is rounded before a model stores it.
#pragma once

#include <cmath>

namespace sprat::features {

/// To a multiple of the largest power of ten that is at most `most`. If there is none, or the
/// value has no digits that fine, it stays.
inline double round_down(double value, double most) {
  const double step = std::pow(10, std::floor(std::log10(most)));
  const double rounded = std::floor(value / step) * step;
  return std::abs(value / step) < 1e14 && std::isfinite(rounded) ? rounded : value;
}

inline double round_up(double value, double most) { return 0.0 - round_down(-value, most); }

}  // namespace sprat::features
