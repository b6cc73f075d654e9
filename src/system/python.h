// Finding a Python in which to run a library.
#pragma once

#include <string>
#include <vector>

namespace sprat::system {

/// For the extension module: the program of the interpreter that has loaded it.
void set_host_python(const std::string& program);

/// SPRAT_PYTHON if it is set. Otherwise the host, the one that pip installed this program for, and
/// each in PATH. None is found by way of the working folder.
std::vector<std::string> installed_pythons();

}  // namespace sprat::system
