#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace sprat {

/// Where a table is: a file, a folder of parts, or several of either. Each is UTF-8, and "-" is
/// standard input. A string or a list of strings converts implicitly.
struct Paths {
  template <std::convertible_to<std::string> Path>
  Paths(const Path& path) : all{std::string(path)} {}
  Paths(std::vector<std::string> paths) : all(std::move(paths)) {}
  Paths(std::initializer_list<std::string> paths) : all(paths) {}

  std::vector<std::string> all;
};

}  // namespace sprat
