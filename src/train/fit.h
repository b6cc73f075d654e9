#pragma once

#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/train.h"
#include "train/prepare.h"

namespace sprat::training {

struct Fitted {
  ModelData model;
  TrainReport report;
};

/// A `validation` table stands in for the options' path.
PrepareOptions prepare_options(const TrainOptions& options,
                               const table::Data* validation = nullptr);

/// All of `sprat train` but the saving. It hands each stage its part of the options.
Fitted fit(const table::Data& source, const TrainOptions& options, Context& context,
           const table::Data* validation = nullptr);

}  // namespace sprat::training
