#include "system/environment.h"

#include "base/text.h"

namespace sprat::system {

std::vector<std::string> folders_in(const std::string& name) {
  const std::string list = variable(name).value_or("");
  const std::vector<std::string_view> folders = split(list, path_list_separator);
  return {folders.begin(), folders.end()};
}

}  // namespace sprat::system
