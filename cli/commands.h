// A command is one function. Its flags and arguments are rows of src/options/table.cpp.
#pragma once

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "options/paths.h"
#include "outline.h"
#include "output.h"
#include "report/json.h"
#include "report/text.h"
#include "sprat/sprat.h"
#include "table/parts.h"

namespace sprat::cli {

using options::Arguments;

/// Returns the exit status. A failure of sprat's own is an Error.
using Run = int(const Arguments& given, report::Console& console);
Run run_train, run_tune, run_predict, run_evaluate, run_inspect, run_export, run_devices, run_bench,
    run_doctor, run_completion;

struct Command {
  const char* name;
  const char* help;
  options::Commands takes;
  Run* run;
};

std::span<const Command> commands();
/// Of every command.
Outlines outlines();

/// The command that `words` name, with their flags in `given`. Null if they only ask for help or
/// the version, which is then printed. Bad usage is an Error.
const Command* parse(Words words, Arguments& given);

/// For a page's subtitle.
inline std::string program_name() { return std::string("sprat ") + version(); }

}  // namespace sprat::cli
