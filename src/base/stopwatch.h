// Timing work that may be far shorter than the clock can tell.
#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace sprat {

struct Sampling {
  double sample_seconds = 0;  ///< Work is repeated until one sample lasts this long.
  std::size_t samples = 0;
  double patience = 0;  ///< Seconds after which no further sample is begun.
};

struct Reading {
  double seconds = 0;  ///< The median, for one repetition.
  double spread = 0;   ///< Slowest sample less fastest, as a share of the median.
};

/// Times `repeat(times)`, which returns only once its work is done. The first repetition warms up
/// and is never counted. `clock` is read between samples.
Reading measure(FunctionRef<void(std::size_t)> repeat, const Sampling& effort,
                FunctionRef<double()> clock);

}  // namespace sprat
