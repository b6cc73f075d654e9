// --checkpoint and --resume. Without either, every call here does nothing.
#pragma once

#include <optional>
#include <string>

#include "options/spelling.h"
#include "store/checkpoint.h"
#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::training {

/// The calls are declared in the order in which a run makes them.
class Checkpoints {
 public:
  /// Reads the one file and tries the other, so that a fault in either costs no work.
  /// `flags` are those that shape the run.
  Checkpoints(const CheckpointOptions& options, options::GivenFlags flags, Context& context);

  /// A run goes on reading its table as it began to.
  int reading_rules(int if_new) const { return resumed_ ? resumed_->reading_rules : if_new; }
  /// An earlier release's run goes on with the members and batches that its recipe chose.
  Hyperparameters with_saved_sizes(Hyperparameters options) const;

  /// Refuses a checkpoint of another run. Otherwise `plan` becomes the checkpoint's, in case the
  /// recipe has changed since, and the context takes up its device.
  void match(const Prepared& prepared, Plan& plan);

  /// The baseline is worked out by the first attempt alone.
  double linear_loss(FunctionRef<double()> work_out);

  /// The time limit covers the training of all attempts together.
  std::optional<double> deadline(std::optional<double> time_limit) const;

  /// What `trainer` is to go on from, if anything.
  std::optional<store::RunState> begin(const Trainer& trainer);

  /// The most seconds that the loop should let pass between two looks at `due`.
  double patience() const;
  bool due() const;
  /// A failure is an error the first time, and later a warning: the run is worth more than the
  /// file. `done` and `finished` are as `collect` would give them.
  void save(std::size_t done, bool finished, FunctionRef<store::RunState()> collect);

  /// A sentence on how to finish a run that was stopped, or nothing.
  std::string advice() const;

 private:
  void spare_if_ahead(const std::string& path);
  void follow_device(const store::Checkpoint& saved);

  const CheckpointOptions& options_;
  Context& context_;
  std::optional<store::Checkpoint> resumed_;
  store::Checkpoint own_;
  bool continues_file_ = false;         ///< The file that is written is the one that was read.
  std::optional<std::size_t> on_disk_;  ///< The step at which that file stands.
  double next_save_ = 0;
  bool failing_ = false;
};

}  // namespace sprat::training
