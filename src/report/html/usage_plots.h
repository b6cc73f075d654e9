#pragma once

#include <vector>

#include "report/html/page.h"
#include "report/recorders/usage.h"

namespace sprat::report {

/// A section on CPU, memory and GPU use over time. `markers` go on each plot.
void plot_usage(Page& page, const Usage& usage, const std::vector<Marker>& markers);

}  // namespace sprat::report
