// A command is one file: its own flags, and what it does with them.
#pragma once

#include "flags.h"
#include "output.h"
#include "paths.h"
#include "report/json.h"
#include "report/text.h"
#include "sprat/sprat.h"

namespace sprat::cli {

class Command {
 public:
  virtual ~Command() = default;

  /// Its arguments, and the flags that are not in the table of options.
  virtual void declare(Flags /*flags*/) {}
  /// Returns the exit status. A failure of sprat's own is an Error.
  virtual int run(report::Console& console) = 0;

  Given common;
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
/// It completes whatever `line` holds by the time that it runs.
std::unique_ptr<Command> completion_command(const CommandLine& line);

/// For a page's subtitle.
inline std::string program_name() { return std::string("sprat ") + version(); }

}  // namespace sprat::cli
