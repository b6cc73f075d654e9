// Which loss a regression minimises, and the scale that its target then needs.
#pragma once

#include <optional>
#include <string>

#include "features/target.h"
#include "model/objective.h"
#include "runtime/context.h"

namespace sprat::training {

/// What the options say or imply. Fails for a loss that does not exist, or contradicts them.
std::optional<Task> requested_task(const ColumnOptions& options);

/// Fails unless the options' metric suits the target. One that is about the positive label makes a
/// rare label that, unless the options name another.
void set_metric(features::FittedTarget& fitted, const table::Table& table,
                const ColumnOptions& options, Context& context);

/// Names the target's objective, and says why. Fails if it cannot take one of the values.
void choose_loss(features::FittedTarget& fitted, const table::Table& table,
                 const ColumnOptions& options, bool plain, Context& context);

/// Sets the centre and the spread so that an output of 0 is about the best constant, and the
/// bounds. With an `exposure`, all are of the target for each unit of it.
void scale_for_loss(features::FittedTarget& fitted, const table::Table& table,
                    std::optional<std::size_t> exposure);

}  // namespace sprat::training
