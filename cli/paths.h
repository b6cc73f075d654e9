// Checks on the files that a command is given. Python's functions make the same ones.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "report/paths.h"
#include "sprat/options.h"

namespace sprat::cli {

struct NamedPath {
  std::string_view role;
  std::optional<std::string> path;
};

/// Refuses, before any work, what would lose a file or mix two results in one stream.
/// `json` says that --json takes standard output.
void check_paths(bool json, std::initializer_list<NamedPath> inputs,
                 std::initializer_list<NamedPath> outputs);

/// The same for all that a training run reads and writes.
void check_training_paths(bool json, const std::optional<std::string>& data,
                          const std::optional<std::string>& model, const TrainOptions& options,
                          const std::optional<std::string>& log_steps,
                          const report::ReportPaths& reports);

}  // namespace sprat::cli
