// Charges the profile's time to the user's lines.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "doctor/phases.h"

namespace sprat::doctor {

/// A line that a finding could be about, with its time in one phase. Validation runs the model's
/// own lines, so there it is the line that called the model.
struct Suspect {
  struct Stretch {
    std::vector<const Frame*> beneath;  ///< All that the line called.
    double seconds = 0;
  };

  const SourceLine* line = nullptr;
  Phase phase{};
  bool outside = false;        ///< Of the loop.
  bool in_worker = false;      ///< The time is the loop's wait for it.
  bool in_validation = false;  ///< A framework's.
  bool is_job = false;  ///< Of the framework that the line runs, so its frequency is unknown.
  double seconds = 0;
  std::vector<Stretch> stretches;
  const SourceLine* caller = nullptr;  ///< Where the stack leaves the loop's own lines, or null.
  /// The statement around it that does not learn. Its hottest line speaks for the rest.
  const SourceLine* block = nullptr;
  double block_seconds = 0;
  bool block_loads = false;  ///< Those include waits for a loader.

  Place place() const { return place_of(*line); }
  /// The share of its time in calls that have one of the parts in their names.
  double share_in(std::initializer_list<std::string_view> parts) const;
  /// Whether most of its time is, or, where the samples cannot name a call, its text has one.
  bool calls(std::initializer_list<std::string_view> parts) const;
  /// The library's function that most of its time is in, or "".
  std::string main_call() const;
};

/// How a line's cost for each step changed, from the first quarter of the loop to the last.
struct Growth {
  double early = 0;
  double late = 0;
  bool grows = false;
};

struct Attribution {
  Attribution(const Recording& recording, bool on_gpu);

  double share_of(Phase phase) const;
  /// The share of the loop in calls that have one of the parts in their names.
  double share_in(std::initializer_list<std::string_view> parts) const;
  /// How many steps apart the line runs; 0 if that is unknown.
  double steps_apart(const Suspect& suspect) const;
  /// Nothing without samples enough.
  std::optional<Growth> growth(const Suspect& suspect) const;

  const Profile& profile;
  double steps;
  double seconds;               ///< Sampled within the loop.
  bool is_partial = false;      ///< Most of the loop went unsampled.
  bool knows_learning = false;  ///< Without that, a hot line may be the very work.
  std::vector<Phase> phases;    ///< Of each call.
  std::array<double, 3> phase_seconds{};
  std::vector<HotLine> hot_lines;
  std::vector<Suspect> suspects;  ///< Largest first.
};

}  // namespace sprat::doctor
