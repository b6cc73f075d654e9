#include "options/paths.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "base/error.h"
#include "base/text.h"
#include "options/option.h"
#include "system/files.h"
#include "table/parts.h"
#include "table/writer.h"

namespace sprat::options {
namespace {

std::vector<std::string> paths_in(const Setting& setting) {
  if (const auto* path = std::get_if<std::string>(&setting)) return {*path};
  return std::get<std::vector<std::string>>(setting);
}

void refuse_one_stream(const NamedPath& first, const NamedPath& second, std::string_view stream) {
  if (first.path == "-" && second.path == "-")
    fail_usage(tr("{} and {} cannot both be {}.", first.role, second.role, stream));
}

void refuse_overwriting(const NamedPath& output, const NamedPath& other) {
  if (!output.path || !other.path || !system::same_file(*output.path, *other.path)) return;
  fail_usage(tr("{} would overwrite {}, {}.", output.role, other.role, printable(*output.path)),
             tr("Choose another path."));
}

void refuse_new_part(const NamedPath& output, const NamedPath& folder) {
  if (!output.path || !table::would_be_part(*output.path, *folder.path)) return;
  fail_usage(
      tr("{}: it is in a folder of {}, so the next run would read it as a part of the table.",
         printable(*output.path), folder.role),
      tr("Choose a path outside the folder, or start the name with an underscore."));
}

void refuse_folder_in_place_of(const NamedPath& output, const std::string& tensorboard) {
  for (std::filesystem::path folder = system::as_path(tensorboard);
       output.path && folder.has_relative_path(); folder = folder.parent_path()) {
    if (!system::same_file(*output.path, system::path_text(folder))) continue;
    fail_usage(tr("--tensorboard would make a folder where {} goes, {}.", output.role,
                  printable(*output.path)),
               tr("Choose another path."));
  }
}

}  // namespace

std::vector<NamedPath> parts_of(const std::string& role, const std::vector<std::string>& paths) {
  std::vector<NamedPath> files;
  if (paths.empty()) return files;
  const table::Parts parts = table::list_parts(paths);
  for (const table::Part& part : parts.files) files.push_back({role, part.path});
  for (const std::string& folder : parts.folders) files.push_back({role, folder, {}, true});
  return files;
}

void check_paths(const Arguments& given, std::vector<NamedPath> inputs,
                 std::vector<NamedPath> outputs) {
  std::ranges::copy(parts_of(tr("the data"), given.data), std::back_inserter(inputs));
  const bool continues =
      given.checkpoint && given.resume && system::same_file(*given.checkpoint, *given.resume);
  for (const Option& option : table()) {
    if (option.type.access == Access::none || !option.is_given(given)) continue;
    if (continues && option.name == "resume") continue;
    if (option.name == "validation") {
      std::ranges::copy(parts_of(option.flag, {*given.validation}), std::back_inserter(inputs));
      continue;
    }
    for (const std::string& path : paths_in(option.field.get(given))) {
      (option.type.access == Access::reads ? inputs : outputs)
          .push_back({option.flag, path, option.type.writes});
    }
  }
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    for (auto earlier = inputs.begin(); input->path == "-" && earlier != input; ++earlier)
      refuse_one_stream(*earlier, *input, tr("standard input"));
  }
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (given.json) refuse_one_stream({"--json", "-"}, *output, tr("on standard output"));
    for (const NamedPath& input : inputs) {
      if (!input.is_folder) refuse_overwriting(*output, input);
    }
    for (const NamedPath& input : inputs) {
      if (input.is_folder) refuse_new_part(*output, input);
    }
    for (auto earlier = outputs.begin(); earlier != output; ++earlier) {
      refuse_one_stream(*earlier, *output, tr("on standard output"));
      refuse_overwriting(*output, *earlier);
    }
  }
  for (const NamedPath& output : outputs) {
    if (!output.path) continue;
    system::check_writable(*output.path);
    if (output.kind == FileKind::predictions) table::check_output_format(*output.path);
    require_replaceable(*output.path, output.kind, given.predicting.with);
  }
  if (!given.tensorboard) return;
  system::check_log_folder(*given.tensorboard);
  for (const NamedPath& output : outputs) refuse_folder_in_place_of(output, *given.tensorboard);
}

}  // namespace sprat::options
