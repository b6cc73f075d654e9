// The flags that several commands share.
#pragma once

#include "flags.h"
#include "report/text.h"
#include "sprat/options.h"

namespace sprat::cli {

/// Every command takes these flags. One that it has no use for gets no help, and is not listed.
struct RunningHelp {
  std::string threads = "Use at most this many [the cores available]";
  std::string memory =
      "Use at most this much, as in 512M, and stream the rest [half of what is free]";
  std::string device = "auto, cpu, gpu, cuda[:N] or opencl[:N] [auto]";
  std::string seed = "For random choices [0]";
  std::string time_limit = "Shorten the work to fit, as in 30s or 5m";

  static RunningHelp none() { return {"", "", "", "", ""}; }
};

/// --threads, --memory, --device and --seed.
void declare_resources(const Flags& flags, TrainOptions& options, const RunningHelp& help);

struct Common {
  bool json = false;
  bool quiet = false;
  TrainOptions options;

  /// --header, --delimiter and the rest of `options.read`.
  void declare_reading(const Flags& flags);
  /// --json, --quiet, the resources and --time-limit.
  void declare_running(const Flags& flags, const RunningHelp& help = {});

  void apply(report::Console& console) const {
    if (quiet) console.be_quiet();
  }
};

}  // namespace sprat::cli
