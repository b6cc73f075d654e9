// What every back end does: N steps, or a prediction, for M members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/general.h"
#include "backend/job.h"
#include "backend/state.h"
#include "sprat/devices.h"

namespace sprat {

/// A network's raw outputs, row-major.
using Outputs = std::vector<float>;
using Rows = std::span<const RowIndex>;

/// Each member's held-out rows.
std::vector<Rows> held_out_rows(const Job& job);

/// A running average of each member's weights, and a snapshot of it.
class Averages {
 public:
  virtual ~Averages() = default;

  /// Moves the averages `share` of the way to the trainer's weights. The first call sets them.
  virtual void blend(float share) = 0;
  /// For each member, its average's outputs on its held-out rows.
  virtual std::vector<Outputs> predict_held_out() = 0;

  virtual void take_snapshot(std::size_t member) = 0;
  /// One must have been taken.
  virtual Parameters snapshot(std::size_t member) const = 0;

  /// There must have been a blend.
  virtual Parameters average(std::size_t member) const = 0;
  /// Sets every member's average, as if there had been blends.
  virtual void restore(std::span<const Parameters> averages) = 0;
};

class Backend;

/// How to size the calls to a trainer.
struct Pacing {
  double call_seconds = 0;
  double step_seconds = 0;  ///< A cautious guess, until steps have been timed.
  std::size_t most_steps = 0;
};

/// A job in progress. How its steps are divided among calls to `run` does not change the result.
class Trainer {
 public:
  virtual ~Trainer() = default;

  /// Takes a step for each entry of `schedule`, which multiplies all rates. Writes the loss before
  /// each update to `losses[member * schedule.size() + step]`.
  virtual void run(std::span<const float> schedule, std::span<double> losses) = 0;

  /// The same, but `losses[step]` is the mean over the job's `members`.
  virtual void run_for_mean(std::span<const float> schedule, std::size_t members,
                            std::span<double> losses);

  /// Long enough for a call to cost nothing, and short enough for a prompt Ctrl-C.
  virtual Pacing pacing(const Job& job) const;

  /// The dataset's rows have been replaced since the last call. It has the same size, but its
  /// buffer may have moved.
  virtual void rows_changed() {}

  /// As they predict: bases and scales are multiplied out.
  virtual Parameters parameters(std::size_t member) const = 0;

  /// With the number of steps taken, this is all that the rest of the run depends on.
  virtual MemberState state(std::size_t member) const = 0;
  /// Goes on from where a trainer of the same job stood after `steps`. If that one had the same
  /// device and `setup`, every later bit is as it would have given it.
  virtual void restore(std::uint64_t steps, std::span<const MemberState> members) = 0;
  virtual TrainerSetup setup() const = 0;

  /// For the back end, job and data that made this trainer, which must outlive the result.
  virtual std::unique_ptr<Averages> averages(Backend& backend, const Job& job,
                                             const Dataset& data) const;

  /// The host threads that `run` keeps busy.
  virtual std::size_t threads() const = 0;
};

/// Trained members, ready to predict.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// For each member, its outputs on its own entry of `rows`.
  virtual std::vector<Outputs> predict(const Dataset& data, const std::vector<Rows>& rows) = 0;
};

/// C = A × B, all row-major and of one side. It is for `sprat bench matmul`. Each call
/// returns when its work is done.
class Multiplier {
 public:
  virtual ~Multiplier() = default;

  /// "sprat", or a yardstick: "cuBLAS", "CLBlast".
  virtual std::string name() const = 0;

  /// Takes the factors to where they are multiplied. They must outlive the other calls.
  virtual void load(std::span<const float> a, std::span<const float> b) = 0;
  virtual void multiply(std::size_t times) = 0;
  virtual void fetch(std::span<float> c) = 0;
};

/// `trainer` and `predictor` run dense chains. The general path runs any graph, and a back end that
/// does not override it has the reference's.
class Backend {
 public:
  virtual ~Backend() = default;

  /// "cpu"
  virtual std::string device() const = 0;
  /// "AVX2"
  virtual std::string detail() const = 0;

  /// An upper estimate of the host memory that a trainer or predictor would take.
  virtual double bytes_needed(const Network& network, std::size_t members) const = 0;

  /// A promise that `data` stays as it is until a call with other data, or with null.
  /// A device may then keep a copy.
  virtual void keep(const Dataset* /*data*/) {}

  /// Makes later trainers choose as an earlier one did, where this machine and their job allow.
  virtual void follow(const TrainerSetup& /*setup*/) {}

  /// The back end, `job` and `data` must outlive the trainer.
  virtual std::unique_ptr<Trainer> trainer(const Job& job, const Dataset& data) = 0;
  /// The back end, `network` and `members` must outlive the predictor.
  virtual std::unique_ptr<Predictor> predictor(const Network& network,
                                               std::span<const Parameters> members) = 0;

  /// The back end and `graph` must outlive what these two return.
  virtual std::unique_ptr<Executor> executor(const graph::Graph& graph);
  /// Unless it is overridden, it takes its steps through `executor` and `update`.
  virtual std::unique_ptr<GraphTrainer> graph_trainer(const graph::Graph& graph);
  /// Clips the gradients, and takes one step of each variable that has one, on the host.
  virtual void update(VariableSpan variables, std::span<const graph::Rule> rules,
                      const graph::Clipping& clipping);

  /// Its own product first, then any library's. The back end must outlive them.
  virtual std::vector<std::unique_ptr<Multiplier>> multipliers(std::size_t /*side*/) { return {}; }

  /// Whether it has any use for `Precision::bf16`.
  virtual bool has_bfloat16() const { return false; }

  /// Nothing if the work is done where the data already is.
  virtual std::optional<DeviceCounters> counters() const { return std::nullopt; }
};

/// Scalar, in double precision and written to be read. It defines what the others must compute.
std::unique_ptr<Backend> make_reference_backend();

}  // namespace sprat
