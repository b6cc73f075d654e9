// Whether a table's training rows stay in memory.
#pragma once

#include <optional>

#include "train/context.h"
#include "train/spill.h"
#include "train/training_rows.h"

namespace sprat {

/// Nothing if they all fit. Either way the context is told what the rows will hold. Fails if
/// streaming would not fit either, or if the options need all rows at once.
std::optional<SpillPlan> plan_memory(const Table& table, const TrainingRows& rows,
                                     const Target& target, const TrainOptions& options,
                                     Context& context);

}  // namespace sprat
