// `evaluate` with --importance or --report.
#pragma once

#include "sprat/assessment.h"
#include "store/model_data.h"
#include "table/data.h"
#include "train/context.h"

namespace sprat {

/// Passes over the table once, and keeps only counts and a sample of it.
Assessment assess(const ModelData& model, const Data& source, const AssessOptions& options,
                  Context& context);

}  // namespace sprat
