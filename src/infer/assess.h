// `evaluate` with --importance or --report.
#pragma once

#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/assessment.h"
#include "table/reader.h"

namespace sprat::infer {

/// Passes over the table once, and keeps only counts and a sample of it.
Assessment assess(const ModelData& model, const table::Data& source, const AssessOptions& options,
                  Context& context);

}  // namespace sprat::infer
