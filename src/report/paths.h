#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sprat::report {

struct ReportPaths {
  std::optional<std::string> tensorboard;  ///< A folder.
  std::optional<std::string> page;

  bool any() const { return tensorboard || page; }
};

/// Refuses, before any work, a folder for TensorBoard that cannot be made, or that would stand
/// where the page or `file` is to be written. `role` is what a message calls `file`.
void check_tensorboard_folder(const ReportPaths& paths, std::string_view role = {},
                              const std::optional<std::string>& file = {});

}  // namespace sprat::report
