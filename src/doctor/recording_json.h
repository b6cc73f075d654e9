// A recording as JSON, and the probe's messages, which use the same keys.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "doctor/recording.h"

namespace sprat::doctor {

/// A key may be added under the same version: one that is absent reads as zero or empty.
constexpr int format_version = 1;

nlohmann::ordered_json to_json(const Recording& recording);

/// From the text of a saved run, which errors call `name`.
Recording read_saved_run(std::string_view text, const std::string& name);

/// What one worker has added since its last message.
struct WorkerMessage {
  std::string script;
  double loader = 0;
  Fetch fetch;
  double cpu_seconds = 0;
};

struct TracedLine {
  std::string file;  ///< Its whole path.
  double line = 0;
  double runs = 0;
  bool learns = false;
  bool frozen = false;
  bool in_layer = false;
};

/// The user's lines from one backward pass to the next.
struct Trace {
  std::vector<TracedLine> lines;
  bool whole = false;  ///< A step with very many calls is not traced to its end.
};

/// Its times are seconds since 1970.
struct Message {
  double process = 0;
  double sent = 0;
  std::string script_name;
  std::optional<Script> script;
  std::optional<WorkerMessage> worker;
  std::optional<Rerun> rerun;
  std::optional<Trace> trace;
  std::string fault;
};

/// Fails if it is malformed.
Message read_message(std::string_view text);

}  // namespace sprat::doctor
