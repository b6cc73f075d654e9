#pragma once

#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/train.h"
#include "table/reader.h"

namespace sprat::training {

struct Fitted {
  ModelData model;
  TrainReport report;
};

/// All of `sprat train` but the saving.
Fitted fit(const table::Data& source, const TrainOptions& options, Context& context);

}  // namespace sprat::training
