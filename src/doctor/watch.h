// Watches a command or a running process, and records what it uses.
#pragma once

#include <optional>
#include <string>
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

}  // namespace sprat::doctor
