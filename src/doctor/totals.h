// A run in the few figures by which it can be set beside another.
#pragma once

#include <optional>

#include "doctor/recording.h"

namespace sprat::doctor {

/// A figure is empty if the recording does not tell it.
struct Totals {
  using Figure = std::optional<double>;

  enum class Extent {
    whole,
    part,  ///< It was cut short, or watched from the middle.
    failed,
    untrained  ///< Under --try-workers.
  };

  explicit Totals(const Recording& recording);

  Extent extent;
  Figure steps;
  Figure batch_size;
  Figure steps_per_second;
  Figure rows_per_second;
  Figure loop_seconds;
  Figure run_seconds;
  Figure cpu_cores;  ///< Within the loop, if there is one.
  Figure cpu_seconds_per_step;
  Figure peak_memory;
  Figure gpu_use;
  Figure gpu_memory;
  double others = 0;  ///< The share of the cores that other programs took.
  double delay = 0;   ///< By which they may have slowed it: 1 if to half its speed.
};

}  // namespace sprat::doctor
