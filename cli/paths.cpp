#include "paths.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"

namespace sprat::cli {

void check_paths(bool json, std::initializer_list<NamedPath> inputs,
                 std::initializer_list<NamedPath> outputs) {
  const auto clash = [](const NamedPath& first, const NamedPath& second, std::string_view stream) {
    if (first.path == "-" && second.path == "-")
      fail_usage(fmt::format("{} and {} cannot both be {}.", first.role, second.role, stream));
  };
  const auto overwrite = [](const NamedPath& output, const NamedPath& other) {
    if (!output.path || !other.path || !system::same_file(*output.path, *other.path)) return;
    fail_usage(
        fmt::format("{} would overwrite {}, {}.", output.role, other.role, printable(*output.path)),
        "Choose another path.");
  };
  for (const NamedPath* input = inputs.begin(); input != inputs.end(); ++input) {
    for (const NamedPath* earlier = inputs.begin(); earlier != input; ++earlier)
      clash(*earlier, *input, "standard input");
  }
  for (const NamedPath* output = outputs.begin(); output != outputs.end(); ++output) {
    if (json) clash({"--json", "-"}, *output, "on standard output");
    for (const NamedPath& input : inputs) overwrite(*output, input);
    for (const NamedPath* earlier = outputs.begin(); earlier != output; ++earlier) {
      clash(*earlier, *output, "on standard output");
      overwrite(*output, *earlier);
    }
  }
  for (const NamedPath& output : outputs) {
    if (output.path) system::check_writable(*output.path);
  }
}

void check_training_paths(bool json, const std::optional<std::string>& data,
                          const std::optional<std::string>& model,
                          const options::Arguments& options) {
  const report::ReportPaths reports = report_paths(options);
  const bool one_checkpoint = options.checkpoint && options.resume &&
                              system::same_file(*options.checkpoint, *options.resume);
  check_paths(json,
              {{"the data", data},
               {"--init", options.init},
               {"--resume", one_checkpoint ? std::nullopt : options.resume}},
              {{"the model", model},
               {"--log-steps", options.log_steps},
               {"--report", reports.page},
               {"--checkpoint", options.checkpoint}});
  report::check_tensorboard_folder(reports, "--checkpoint", options.checkpoint);
  report::check_tensorboard_folder(reports, "the model", model);
  report::check_tensorboard_folder(reports, "--log-steps", options.log_steps);
}

}  // namespace sprat::cli
