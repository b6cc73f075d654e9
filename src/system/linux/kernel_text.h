// The text files under /proc and /sys.
#pragma once

#include <optional>
#include <string>

namespace sprat::system {

/// The contents of such a file, or "" if it cannot be read.
std::string read_small_file(const std::string& path);

/// The number after `key` in lines of the form "key value".
std::optional<double> keyed_number(const std::string& text, const std::string& key);

}  // namespace sprat::system
