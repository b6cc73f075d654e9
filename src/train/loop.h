// Drives a trainer: the schedule, the clock, validation and the watch for divergence.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.h"
#include "runtime/context.h"

namespace sprat::training {

class Checkpoints;
class RowStream;

/// A job, and how long to run it.
struct Plan {
  Job job;
  std::size_t steps = 0;
  Schedule schedule = Schedule::constant;
  double warm_up = 0;  ///< The share of the run over which the rate first rises.
  /// How often to validate, in steps. If 0, the last weights are kept rather than the best.
  std::size_t check_every = 0;
  double rate = 0;  ///< As --lr would give it, for messages.
  /// If not empty, the members are runs of these lengths, and no run affects another. A member that
  /// diverges is then no error: its parameters come back empty.
  std::vector<std::size_t> groups;
  /// If set, the members train on this and not on the dataset. See train/streaming.h.
  std::shared_ptr<const RowStream> stream;
  /// The run ends after so many checks in a row have found no better weights. If 0, it does not.
  std::size_t patience = 0;
  std::optional<features::Target> judged;  ///< If its metric has a say in which weights are best.

  std::size_t steps_per_epoch() const;
};

struct LoopSettings {
  std::optional<double> deadline;  ///< On the context's clock.
  double loss_unit = 1;            ///< Turns a loss into the units that the user knows.
  bool silent = false;             ///< Shows the observer no notes and no progress.
  /// If the observer asks for a stop after the first step, there is a result and no Error.
  bool keep_best_on_stop = false;
  Checkpoints* checkpoints = nullptr;
};

struct Trained {
  std::vector<Parameters> members;
  std::vector<Outputs> held_out;  ///< The outputs of `members`, if the plan validates.
  std::size_t steps = 0;
  double first_loss = 0;
  double final_loss = 0;
  double seconds = 0;
  std::size_t threads = 0;
  bool interrupted = false;
  bool stopped_early = false;  ///< For want of patience.
};

/// Settles --device auto. `data` may not change or go while the context's back end uses it.
void choose_device(const Plan& plan, const Dataset& data, Context& context,
                   std::optional<double> deadline = std::nullopt);

Trained run_plan(const Plan& plan, const Dataset& data, const LoopSettings& settings,
                 Context& context);

/// The error for a run whose loss left all bounds. `evidence` completes "training diverged: ".
[[noreturn]] void fail_diverged(const Plan& plan, const std::string& evidence);

}  // namespace sprat::training
