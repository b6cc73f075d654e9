// Writing a command's result.
#pragma once

#include <string>

namespace sprat::cli {

/// The file appears whole or not at all.
void write_file(const std::string& path, const std::string& text);

/// To standard output.
inline void print(const std::string& text) { write_file("-", text); }

/// A result for people. If a file has `taken` standard output, it is only a note on standard error.
void print_text(const std::string& text, bool taken, bool quiet);

}  // namespace sprat::cli
