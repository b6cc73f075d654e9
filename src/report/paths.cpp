#include "report/paths.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"

namespace sprat::report {

void check_tensorboard_folder(const ReportPaths& paths, std::string_view role,
                              const std::optional<std::string>& file) {
  if (!paths.tensorboard) return;
  system::check_log_folder(*paths.tensorboard);
  const auto keep_clear = [&](std::string_view name, const std::optional<std::string>& path) {
    for (std::filesystem::path folder = system::as_path(*paths.tensorboard);
         path && folder.has_relative_path(); folder = folder.parent_path()) {
      if (!system::same_file(*path, system::path_text(folder))) continue;
      fail_usage(fmt::format("--tensorboard would make a folder where {} goes, {}.", name,
                             printable(*path)),
                 "Choose another path.");
    }
  };
  keep_clear("--report", paths.page);
  keep_clear(role, file);
}

}  // namespace sprat::report
