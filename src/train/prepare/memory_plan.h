// What training may hold in memory: a table's rows, and the networks beside them.
#pragma once

#include <optional>

#include "runtime/context.h"
#include "train/prepare/training_rows.h"
#include "train/streaming/spill.h"

namespace sprat::training {

/// Nothing if they all fit. Either way the context is told what the rows will hold. Fails if
/// streaming would not fit either, or if the options need all rows at once.
std::optional<SpillPlan> plan_memory(const table::Table& table, const TrainingRows& rows,
                                     const features::Target& target, const TrainOptions& options,
                                     Context& context);

/// Fails, before anything is allocated, if training this would not fit in memory.
void require_memory_for(const Network& network, std::size_t members, std::size_t rows,
                        Context& context);

}  // namespace sprat::training
