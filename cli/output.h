// Writing a command's result.
#pragma once

#include <string>

namespace sprat::cli {

/// To standard output. Returns false if its reader has gone, which is no failure.
bool print(const std::string& text);

/// A result for people. If a file has `taken` standard output, it is only a note on standard error.
bool print_text(const std::string& text, bool taken, bool quiet);

}  // namespace sprat::cli
