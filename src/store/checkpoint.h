// All that a training run needs in order to go on. docs/checkpoints.md describes the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backend/job.h"
#include "backend/state.h"
#include "base/function_ref.h"
#include "sprat/read_options.h"

namespace sprat::store {

/// The one that is written. Every one from 1 up is read.
inline constexpr std::uint32_t checkpoint_format_version = 2;

/// Enough of a table to tell whether, and where, another differs from it.
struct TablePrint {
  struct Column {
    std::string name;
    std::uint64_t digest = 0;

    bool operator==(const Column&) const = default;
  };

  std::uint64_t rows = 0;
  std::vector<Column> inputs;
  Column target;
  std::uint64_t weights = 0;
  /// Of a streamed table, whose other digests cover only its sample: that of all rows, and the
  /// memory that decides their order. Otherwise both are 0.
  std::uint64_t stream = 0;
  std::uint64_t stream_memory = 0;

  bool operator==(const TablePrint&) const = default;
};

/// What the flags and the recipe came to. The members have no rows and no `start`.
struct SavedPlan {
  Job job;
  std::uint64_t split = 0;  ///< A digest of the members' rows.
  std::size_t steps = 0;
  Schedule schedule = Schedule::constant;
  double warm_up = 0;
  std::size_t check_every = 0;
  double rate = 0;
  std::size_t patience = 0;
};

/// How far along a run is, from 0 to 1: `anchor_share` at step `anchor`, and 1 at `steps`.
struct Pace {
  std::size_t steps = 0;
  std::size_t anchor = 0;
  double anchor_share = 0;
};

/// Of each member, as it predicts. All is empty until the first check.
struct ValidationState {
  double total_weight = 0;
  std::vector<double> scores;
  std::vector<Parameters> averages;
  std::vector<Parameters> best;  ///< The average again, for a member whose score is infinite.
  std::size_t idle_checks = 0;   ///< Since the score last improved.
};

struct RunState {
  std::size_t done = 0;     ///< Steps.
  std::size_t checked = 0;  ///< The value of `done` at the last check.
  Pace pace;
  double seconds = 0;
  double first_loss = 0;
  std::vector<double> last_epoch;  ///< The latest steps' losses.
  std::vector<MemberState> members;
  ValidationState validation;

  bool finished() const { return done == pace.steps; }
};

struct Checkpoint {
  std::string release;                       ///< That wrote it: "0.1.0".
  std::map<std::string, std::string> flags;  ///< Those that were given and shape the model.
  TablePrint table;
  SavedPlan plan;
  std::string device;
  TrainerSetup setup;
  std::uint64_t memory_budget = 0;
  double linear_loss = 0;
  RunState state;
  int reading_rules = latest_reading_rules;
};

/// Hands the file's bytes to `write`, piece by piece.
void serialize_checkpoint(const Checkpoint& checkpoint, FunctionRef<void(std::string_view)> write);

/// Checks every size, and all that a back end relies on. `name` is for messages.
Checkpoint parse_checkpoint(std::string_view bytes, const std::string& name);

/// The file appears whole or not at all.
void save_checkpoint(const Checkpoint& checkpoint, const std::string& path);
Checkpoint load_checkpoint(const std::string& path);

/// Makes a file's length and checksum fit its contents, so that tests can reach the later checks.
void reseal_checkpoint(std::string& bytes);

bool same_plan(const SavedPlan& first, const SavedPlan& second);

}  // namespace sprat::store
