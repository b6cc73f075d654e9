#pragma once

#include <optional>
#include <string>

namespace sprat::report {

struct ReportPaths {
  std::optional<std::string> tensorboard;  ///< A folder.
  std::optional<std::string> page;

  bool any() const { return tensorboard || page; }
};

}  // namespace sprat::report
