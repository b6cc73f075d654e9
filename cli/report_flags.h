// --tensorboard and --report, for `train` and `bench`.
#pragma once

#include <string>

#include "flags.h"
#include "report/paths.h"
#include "sprat/sprat.h"

namespace sprat::cli {

inline void declare_reports(const Flags& flags, report::ReportPaths& paths) {
  Flags group = flags.under("Reports");
  group.value("--tensorboard", "DIR", "Write events for TensorBoard there, as the work goes on",
              paths.tensorboard, &Value::text);
  group.value("--report", "FILE.html", "Write one offline page with plots", paths.page,
              &Value::text);
}

inline std::string program_name() { return std::string("sprat ") + version(); }

}  // namespace sprat::cli
