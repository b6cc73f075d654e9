#pragma once

#include <memory>

#include "commands.h"

namespace sprat::cli {

/// It completes whatever `line` holds by the time that it runs.
std::unique_ptr<Command> completion_command(const CommandLine& line);

}  // namespace sprat::cli
