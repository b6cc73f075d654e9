#pragma once

#include "sprat/tune.h"
#include "store/model_data.h"
#include "table/data.h"
#include "tune/runner.h"

namespace sprat {

struct Tuned {
  ModelData model;
  TuneReport report;
};

/// All of `sprat tune` but the saving.
Tuned search(const Data& source, const TuneOptions& options, Runner& runner, Context& context);

}  // namespace sprat
