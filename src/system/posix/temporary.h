// Files that wait beside their target, and that a killed process does not leave there for good.
// Each function fails as a system call does, with errno set.
#pragma once

#include <string>

namespace sprat::system {

/// Opens a new file in `folder` for writing. It has no name if the file system allows that;
/// otherwise `path` is set. The first call for a folder removes what dead processes left in it.
int open_temporary(const std::string& folder, std::string& path);

/// Gives that file a name in `path`, unless it has one. It must stay open until it is renamed.
bool name_temporary(int descriptor, const std::string& folder, std::string& path);

}  // namespace sprat::system
