// Watches a command, a running process or a block of this one, and records what it uses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "doctor/recording.h"
#include "system/child.h"

namespace sprat::doctor {

enum class Mode { watch, try_workers, apply };

/// Runs a command to its end, or ends it at `time_limit`. None of its processes is left running.
Recording watch_command(const system::Child::Options& command, Mode mode,
                        std::optional<double> time_limit, system::HeldSignals& signals);

/// Watches from outside until the process ends, the time is up or a signal arrives. The process
/// is not disturbed.
Recording watch_process(system::ProcessId id, std::optional<double> time_limit,
                        system::HeldSignals& signals);

/// Watches this very process, from a thread of its own, until `finish`. The caller starts the
/// probe.
class BlockWatch {
 public:
  BlockWatch();
  BlockWatch(const BlockWatch&) = delete;
  BlockWatch& operator=(const BlockWatch&) = delete;
  ~BlockWatch();

  /// Where Python finds the probe.
  std::string folder() const;
  /// What the processes that this one starts need, to be watched too.
  const std::vector<std::pair<std::string, std::string>>& variables() const { return variables_; }

  /// May be called once.
  Recording finish(const Ending& ending);

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::vector<std::pair<std::string, std::string>> variables_;
};

}  // namespace sprat::doctor
