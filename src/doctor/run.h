// What follows from a recording, for the rules and the report.
#pragma once

#include <optional>
#include <vector>

#include "doctor/attribution.h"
#include "doctor/diagnose.h"
#include "doctor/timeline.h"

namespace sprat::doctor {

/// 0 where there is nothing to divide by.
inline double ratio(double part, double whole) { return whole > 1e-12 ? part / whole : 0; }

inline bool mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

struct Run {
  explicit Run(const Recording& source);

  const Recording& recording;
  const Machine& machine;
  const Script& script;
  double loop;  ///< Seconds from the first batch or step to the last; 0 if none was seen.
  Window whole;
  Window working;  ///< The loop, or without one of any length, all that follows the imports.
  double cores;    ///< Within the quota.
  Attribution lines;

  /// This process's part of the cores, where several train.
  double own_cores() const;
  /// Threads that were running or ready to. Other programs can make a script wait, but they cannot
  /// give it more threads.
  double demand() const { return working.mean(&Sample::cpu) + working.mean(&Sample::queued); }
  bool on_gpu() const;
  /// The GPU's mean use, if it is known and is this script's doing.
  std::optional<double> gpu_use() const;

  /// What the loop lost to loaders.
  double loader_seconds() const { return std::min(script.waited(), loop); }
  double waiting_share() const { return ratio(loader_seconds(), loop); }
  /// The time that a loader's workers cost by starting and ending.
  double starting_seconds(const Loader& loader) const;
  /// The part of a delay that costs time: a GPU that is busy meanwhile hides the rest.
  double exposed(double seconds) const;

  /// What a step's arithmetic needs, in seconds and as a share of the step.
  double arithmetic_seconds() const;
  double efficiency() const { return ratio(arithmetic_seconds(), script.step_seconds); }
  /// Whether a step's time is that of its calls, not of its arithmetic.
  bool is_overhead_bound() const;
  /// The part of the loop that such steps take, less their arithmetic.
  double overhead_seconds() const;
};

/// The `sprat train` that does what the script does. Empty if there is none.
std::vector<std::string> equivalent_command(const Script& script);
/// `findings` has the worst first.
std::vector<Note> notes_on(const Run& run, const std::vector<Finding>& findings);
std::vector<Sentence> what_was_checked(const Run& run);

}  // namespace sprat::doctor
