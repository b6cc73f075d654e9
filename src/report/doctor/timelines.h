// The curves that the page and TensorBoard both show.
#pragma once

#include <string_view>
#include <vector>

#include "doctor/timeline.h"
#include "report/doctor/words.h"
#include "report/html/plot.h"

namespace sprat::doctor {

struct Chart {
  struct Curve {
    std::string_view tag;
    Text name;
    Column column;
  };

  Text title;
  report::Axis::Unit unit;
  std::vector<Curve> curves;
  double limit = 0;  ///< Drawn if it is not 0.
};

/// Without those that have nothing to show.
std::vector<Chart> charts_of(const Recording& recording);

}  // namespace sprat::doctor
