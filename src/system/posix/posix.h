// What every POSIX file needs: errors, descriptors and argument lists.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include <vector>

namespace sprat::system {

std::string describe(int error = errno);

/// A file that took the number of a closed standard stream would get what is printed there.
int past_standard_streams(int descriptor);

/// False, with errno set, if it fails.
bool write_all(int descriptor, std::string_view bytes);

/// With the null that exec expects at the end.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

}  // namespace sprat::system
