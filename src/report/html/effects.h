#pragma once

#include "report/html/page.h"
#include "sprat/assessment.h"

namespace sprat::report {

/// The strongest columns, and what each of their values adds to a prediction.
void show_effects(Page& page, const std::vector<Effect>& effects, const ModelSummary& model);

}  // namespace sprat::report
