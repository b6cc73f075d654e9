// Column names: making them unique, and finding a column by one.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sprat {

/// An empty name becomes the column's position, and a second "x" becomes "x_2".
/// Returns the names that were repeated.
std::vector<std::string> make_names_unique(std::vector<std::string>& names);

/// The one that `wanted` is most likely a misspelling of, or null.
const std::string* closest_name(std::span<const std::string> names, std::string_view wanted);

/// See `Reader::find_column`.
std::size_t find_name(std::span<const std::string> names, std::string_view column,
                      std::string_view flag, const std::string& table, bool has_header,
                      bool in_memory);

}  // namespace sprat
