// A command is one file: its flags, and what it does with them.
#pragma once

#include <memory>

#include "flags.h"
#include "report/text.h"

namespace sprat::cli {

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Flags flags) = 0;
  /// Returns the exit status. A failure of sprat's own is an Error.
  virtual int run(report::Console& console) = 0;
};

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> doctor_command();

/// Returns the exit status.
int run_command_line(int argc, const char* const* argv, report::Console& console);

}  // namespace sprat::cli
