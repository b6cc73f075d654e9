// What a regression knows of its own errors. infer/intervals.h fits and applies it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace sprat {

/// An error is taken to be a scale, which depends on the row, times a number that does not.
struct Intervals {
  /// Adds a line through points to the scale's logarithm. It is level past its ends.
  struct Term {
    std::optional<std::size_t> input;  ///< Among `Encoding::inputs`. Otherwise the prediction.
    std::vector<double> at;            ///< Rising positions of that input, or predictions.
    std::vector<double> log_scale;
  };

  std::size_t rows = 0;  ///< Whose errors were seen. If none were, there are no intervals.
  std::vector<Term> terms;
  /// Of error / scale, from the least to the greatest. They are closest together in the tails.
  std::vector<double> quantiles;
};

}  // namespace sprat
