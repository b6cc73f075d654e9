// What training may hold in memory: a table's rows, or a sample of them.
#pragma once

#include <optional>

#include "train/prepare.h"
#include "train/prepare/training_rows.h"
#include "train/streaming/spill.h"

namespace sprat::training {

/// Nothing if they all fit. Either way the context is told what the rows will hold. Fails if
/// streaming would not fit either, or if the options need all rows at once.
std::optional<SpillPlan> plan_memory(const table::Table& table, const TrainingRows& rows,
                                     const features::Target& target, const PrepareOptions& options,
                                     Context& context);

}  // namespace sprat::training
