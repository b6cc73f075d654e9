// Whether a cure worked, from the runs before and after it. It is a pure function.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "doctor/diagnose.h"

namespace sprat::doctor {

struct Measure {
  enum class Unit { count, rate, seconds, bytes, share };
  /// `none` is within the noise, or of a measure that says nothing about these two runs.
  enum class Change { none, better, worse };

  std::string_view key;
  Text title;
  Unit unit{};
  std::optional<double> before;  ///< Either is empty if that run does not tell.
  std::optional<double> after;
  Change change{};
};

/// One that went has no `after`, and one that came has no `before`.
struct FindingPair {
  std::optional<Finding> before;
  std::optional<Finding> after;

  const Finding& latest() const { return after ? *after : *before; }
};

enum class Verdict {
  faster,
  slower,
  no_clear_change,
  fixed,   ///< The first run failed, and the second finished.
  failed,  ///< The second run did.
  unknown
};

struct Comparison {
  Verdict verdict = Verdict::unknown;
  std::string_view basis;     ///< The key of the measure that speed is judged by. Empty if none is.
  double speedup = 0;         ///< By that measure, so below 1 if the second run is slower.
  double noise = 0;           ///< A speedup within a factor of 1 plus this is no clear change.
  std::optional<Text> doubt;  ///< What else than the cure may explain the speedup.
  std::vector<Measure> measures;      ///< The same ones for any two runs.
  std::vector<FindingPair> findings;  ///< Those that went, then came, then stayed.
  std::vector<Note> notes;            ///< What makes the runs hard to compare.

  const Measure& measure(std::string_view key) const;
};

Comparison compare(const Recording& before, const Recording& after);

/// Pairs findings of one cause by their lines' code, since an edit moves lines and may reword them.
std::vector<FindingPair> match_findings(const std::vector<Finding>& before,
                                        const std::vector<Finding>& after);

}  // namespace sprat::doctor
