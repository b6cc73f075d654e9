// The textbook network of --plain.
#pragma once

#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::training {

Plan plain_plan(const Prepared& prepared, const TrainOptions& options, Context& context);

}  // namespace sprat::training
