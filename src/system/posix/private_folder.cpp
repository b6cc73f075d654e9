#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::system {

PrivateFolder::PrivateFolder() {
  std::error_code error;
  auto parent = std::filesystem::absolute(std::filesystem::temp_directory_path(error), error);
  if (parent.empty() || parent.string().find(path_list_separator) != std::string::npos) {
    parent = "/tmp";
  }
  std::string name = parent / "sprat-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(fmt::format("{}: cannot make a temporary folder: {}.", printable(parent.string()),
                     std::generic_category().message(errno)));
  }
  path_ = name;
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace sprat::system
