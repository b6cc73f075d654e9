#include "system/python.h"

#include <algorithm>
#include <filesystem>

#include "system/child.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::system {
namespace {

std::string& host_python() {
  static std::string program;
  return program;
}

}  // namespace

void set_host_python(const std::string& program) { host_python() = program; }

std::vector<std::string> installed_pythons() {
  if (const std::string chosen = variable("SPRAT_PYTHON").value_or(""); !chosen.empty())
    return {chosen};
  std::vector<std::string> found;
  const auto add = [&](const std::string& program) {
    std::error_code ignored;
    const std::filesystem::path path = as_path(program);
    const bool usable = path.is_absolute() && exists(symlink_status(path, ignored));
    if (usable && std::ranges::count(found, program) == 0) found.push_back(program);
    return usable;
  };
  add(host_python());
  const std::vector<std::string> programs = python_programs();
  for (const std::string& program : programs) add(program);
  for (const std::string& folder : folders_in("PATH")) {
    for (const std::string& name : programs) {
      if (as_path(name).has_parent_path()) continue;
      const std::string program = path_text(as_path(folder) / as_path(name));
      if (add(program) || add(program + ".exe")) break;
    }
  }
  return found;
}

}  // namespace sprat::system
