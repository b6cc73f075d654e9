// Adds up one process's stacks, in bounded memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "doctor/profile.h"
#include "doctor/recording_json.h"
#include "doctor/sampling/sources.h"

namespace sprat::doctor {

/// The outermost first. The user's files have their whole paths.
using Stack = std::vector<Frame>;

/// A sample is within the loop if a step or a batch came before it, and another after it.
class CallTree {
 public:
  /// `progress` is 0 until the loop begins, and grows with it. The stack may be empty.
  void add(const Stack& stack, double seconds, std::uint64_t steps, std::uint64_t progress);
  void add(const Trace& trace);

  bool is_in_loop() const { return progress_ > 0; }
  /// Since the loop began, or until then since the start.
  double samples() const { return samples_; }
  double seconds() const { return total_; }
  std::size_t size() const { return nodes_.size(); }

  Profile profile(Sources& sources) const;

 private:
  using Site = std::pair<std::string, double>;

  struct Node {
    std::size_t caller = 0;  ///< As in a Call.
    Frame frame;
    double seconds = 0;
    double outside = 0;
    double pending = 0;  ///< Since the last progress: within the loop, if more follows.
  };

  struct Usage {
    double samples = 0;
    double visits = 0;
    double last_sample = -1;
    std::uint64_t last_step = 0;
    std::uint64_t stride = 0;
    std::vector<double> stages;
  };

  void advance(std::uint64_t steps, std::uint64_t progress);
  void pass_time(double seconds);
  void note_use(const Frame& frame, double seconds);
  void prune();
  std::vector<SourceLine> source_lines(const std::map<Site, double>& shares,
                                       Sources& sources) const;

  std::vector<Node> nodes_;
  std::map<std::pair<std::size_t, Frame>, std::size_t> index_;
  std::vector<std::size_t> pending_;
  std::map<Site, Usage> usage_;
  std::map<Site, TracedLine> traced_;
  bool is_traced_ = false;

  std::uint64_t steps_ = 0;
  std::uint64_t progress_ = 0;
  double samples_ = 0;
  double total_ = 0;
  double clock_ = 0;
  double loop_samples_ = 0;  ///< At the last progress, as is the next.
  double loop_clock_ = 0;
  static constexpr double first_stage_seconds = 0.05;
  double stage_seconds_ = first_stage_seconds;
  std::vector<double> stage_steps_ = {0};
};

}  // namespace sprat::doctor
