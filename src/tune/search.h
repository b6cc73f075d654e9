#pragma once

#include "model/model_data.h"
#include "sprat/tune.h"
#include "table/reader.h"
#include "tune/trials/runner.h"

namespace sprat::tuning {

struct Tuned {
  ModelData model;
  TuneReport report;
};

/// All of `sprat tune` but the saving.
Tuned search(const table::Data& source, const TuneOptions& options, Runner& runner,
             Context& context);

}  // namespace sprat::tuning
