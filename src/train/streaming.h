// Training on rows that are on disk.
#pragma once

#include <memory>

#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::training {

/// If the table did not fit in memory, turns a plan that was made on its sample into one that
/// trains on the stream. The job must have its members, batch size and `shuffle`, and the steps
/// are to be counted afterwards. Each member then holds out only reserved rows, and its `rows` are
/// those of the window, not of `prepared.data`.
void stream_rows(Plan& plan, const Prepared& prepared);

/// The back end's trainer on `data`, or on the plan's stream if it has one. Either way it is
/// validated on `data`.
std::unique_ptr<Trainer> make_trainer(const Plan& plan, const Dataset& data, Backend& backend);

}  // namespace sprat::training
