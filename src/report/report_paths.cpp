#include "report/report_paths.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "system/log_file.h"
#include "system/paths.h"

namespace sprat {

void check_tensorboard_folder(const ReportPaths& paths, std::string_view role,
                              const std::optional<std::string>& file) {
  if (!paths.tensorboard) return;
  check_log_folder(*paths.tensorboard);
  const auto keep_clear = [&](std::string_view name, const std::optional<std::string>& path) {
    for (std::filesystem::path folder = as_path(*paths.tensorboard);
         path && folder.has_relative_path(); folder = folder.parent_path()) {
      if (!same_file(*path, path_text(folder))) continue;
      fail_usage(fmt::format("--tensorboard would make a folder where {} goes, {}.", name,
                             printable(*path)),
                 "Choose another path.");
    }
  };
  keep_clear("--report", paths.page);
  keep_clear(role, file);
}

}  // namespace sprat
