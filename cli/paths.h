// Checks on the files that a command is given. Python's functions make the same ones.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "options/field.h"
#include "report/paths.h"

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
                          const std::optional<std::string>& model,
                          const options::Arguments& options);

inline report::ReportPaths report_paths(const options::Arguments& options) {
  return {options.tensorboard, options.report};
}

}  // namespace sprat::cli
