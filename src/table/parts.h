// The files that make up a table.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sprat/error.h"
#include "sprat/paths.h"

namespace sprat::table {

struct Part {
  std::string path;
  /// From its folders such as year=2024, below the one that was named. An empty value is missing.
  std::vector<std::pair<std::string, std::string>> keys;
};

struct Parts {
  std::vector<Part> files;  ///< At least one.
  std::vector<Warning> warnings;
  std::vector<std::string> folders;  ///< All that were searched.
};

/// A folder stands for the tables in it and below it, in the order of their names. Any other path
/// is taken as it is, and is not opened.
Parts list_parts(const Paths& paths);

/// Whether a file at `path` would be a part of a table that is read from `folder`, one of
/// `Parts::folders`.
bool would_be_part(const std::string& path, const std::string& folder);

/// For messages: "a.csv", or "a.csv and 2 more".
std::string table_name(const Paths& paths);

/// In lower case, with the dot: the ending that names the format, and any of ".gz" or ".zst".
std::pair<std::string, std::string> endings_of(const std::string& path);

}  // namespace sprat::table
