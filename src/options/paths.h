// Checks on the files that an operation is given.
#pragma once

#include "options/field.h"
#include "options/file_kind.h"

namespace sprat::options {

struct NamedPath {
  std::string role;
  std::optional<std::string> path;
  FileKind kind{};         ///< Of an output.
  bool is_folder = false;  ///< Of an input: each table in it is read.
};

/// The files of a table, with those in any folder, and those folders.
std::vector<NamedPath> parts_of(const std::string& role, const std::vector<std::string>& paths);

/// Refuses, before any work, what would lose a file or mix two results in one stream. The files
/// of `given.data`, and those that the table's options name, are added to `inputs` and `outputs`.
void check_paths(const Arguments& given, std::vector<NamedPath> inputs,
                 std::vector<NamedPath> outputs = {});

}  // namespace sprat::options
