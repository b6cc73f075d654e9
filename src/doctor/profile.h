// Samples of a script's stack by the wall clock, added up. Plain data, as the recording is.
#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <vector>

namespace sprat::doctor {

/// A line of the user's own code, a library's function, or a native call that such a line makes.
struct Frame {
  std::string function;  ///< With its class from Python 3.11 on. A native call, as it is written.
  std::string file;      ///< Of a library, the dotted name of the module. Empty for a native call.
  double line = 0;       ///< 0 unless it is the user's own.

  auto operator<=>(const Frame&) const = default;

  bool is_own() const { return line > 0; }
  /// "numpy.lib.npyio.savez", "gc.collect", or the user's function alone.
  std::string name() const { return is_own() || file.empty() ? function : file + "." + function; }
};

/// A node of the tree of calls. While the loop waits for a loader's worker that is making a batch,
/// or for another thread, that one's stack goes on from the loop's.
struct Call {
  double caller = 0;   ///< 0 at a root, or else 1 plus the index of a call before this one.
  double frame = 0;    ///< An index of the frames.
  double seconds = 0;  ///< Within the training loop, and without the calls that it made.
  double outside = 0;  ///< The same, before and after the loop.
};

/// One of the user's lines that took time, called one that did, or heads the block of either.
struct SourceLine {
  std::string file;
  double line = 0;
  std::string code;  ///< Without its indentation. Empty if it took next to no time.
  double indent = 0;
  double header = 0;  ///< The line that opens its block; 0 at the top level.

  // From tracing a few steps.
  bool learns = false;    ///< It, or what it calls, computes the loss or calls `backward`.
  bool frozen = false;    ///< But in a network that the loss does not train.
  bool in_layer = false;  ///< It runs within a module that has weights of its own.
  double runs = 0;        ///< In one step.

  // From the samples in which it was on the stack.
  double samples = 0;
  double visits = 0;  ///< The steps in which it was seen, or without steps its separate stretches.
  double stride = 0;  ///< The greatest common divisor of the distances between those steps.
  std::vector<double> stages;  ///< Its seconds in each of some equal stretches of the loop.
};

/// Imports, and the probe's own work, are left out. If no loop was seen, all the rest counts as
/// one.
struct Profile {
  static constexpr std::size_t most_calls = 8192;
  static constexpr std::size_t deepest = 256;

  std::vector<Frame> frames;
  std::vector<Call> calls;
  std::vector<SourceLine> lines;    ///< In the order of files, and of lines within them.
  std::vector<double> stage_steps;  ///< The steps in each of the lines' stages.
  double samples = 0;               ///< Within the loop.
  std::string fault;                ///< Why the system refused to show the stack, if it did.
  bool traced = false;  ///< Whether a whole step was, so that the lines that learn are known.

  double seconds() const {
    double sum = 0;
    for (const Call& call : calls) sum += call.seconds;
    return sum;
  }
};

}  // namespace sprat::doctor
