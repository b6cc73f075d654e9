// From a recording to what is wrong with the run. It is a pure function.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "doctor/recording.h"

namespace sprat::doctor {

/// One template in each language. `{0}` is the first value, if that is text or a command. A number
/// says what it is: `{0:s}` seconds, `{0:b}` bytes, `{0:%}` a share, `{0:x}` a small measure,
/// `{0:n}` a count, `{0:i}` one without separators, and `{0:core}` or `{0:batch|batches}` a count
/// with its noun.
struct Text {
  std::string_view english;
  std::string_view chinese;
};

/// A number, a piece of the user's text, or the words of a command.
using Value = std::variant<double, std::string, std::vector<std::string>>;

struct Sentence {
  Text text;
  std::vector<Value> values;
};

enum class Severity { info, warning, critical };

struct Saving {
  double seconds = 0;
  bool at_most = false;  ///< A bound rather than an estimate.
};

struct Finding {
  std::string_view cause;
  Text title;
  Severity severity{};
  std::vector<Sentence> evidence;
  std::vector<Sentence> fix;
  Place place;
  std::optional<Saving> saving;
  std::optional<double> workers;  ///< The count that is advised.
  /// Orders findings of one severity. It is about the share of time lost, and over 1 for what can
  /// end a run.
  double weight = 0;
  std::vector<std::string_view> explains;  ///< Causes that may be only its symptoms.
  std::string_view replaces;  ///< One that would blame the same time on the wrong thing.
};

struct Note {
  std::string_view code;
  std::vector<Sentence> message;
};

struct TimeSpent {
  std::string_view key;
  Text title;
  double seconds = 0;
};

/// Learning is the forward pass, the loss, the backward pass and the update.
enum class Phase { learning, loading, other };

/// A line, with the time in which it was the innermost of the user's own on the stack.
struct HotLine {
  Place place;
  double share = 0;  ///< Of the loop.
  double seconds = 0;
  Phase phase{};     ///< Of most of that time.
  std::string call;  ///< What most of it was spent in. Empty if in the line itself.
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< Worst first, and a cause before its symptoms.
  std::vector<Note> notes;
  std::vector<TimeSpent> time;       ///< They add up to the run. Empty if no loop was seen.
  std::vector<std::string> command;  ///< The `sprat train` that does the same, if there is one.

  // These three are empty without a profile.
  std::vector<HotLine> hot_lines;  ///< Largest first.
  std::vector<Phase> phases;       ///< Of each of the profile's calls.
  /// The loop's seconds, by Phase. Empty too if no learning was seen to tell from the rest.
  std::vector<TimeSpent> loop;
  std::vector<Sentence> checked;  ///< What was looked at, for a report that finds nothing.
};

Diagnosis diagnose(const Recording& recording);

}  // namespace sprat::doctor
