#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "system/files.h"
#include "system/posix/posix.h"

namespace sprat::system {

PrivateFolder::PrivateFolder() {
  std::error_code error;
  auto parent = std::filesystem::absolute(std::filesystem::temp_directory_path(error), error);
  if (parent.empty() || parent.string().find(path_list_separator) != std::string::npos) {
    parent = "/tmp";
  }
  std::string name = parent / "sprat-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(
        tr("{}: cannot make a temporary folder: {}.", printable(parent.string()), describe(errno)));
  }
  path_ = name;
}

}  // namespace sprat::system
