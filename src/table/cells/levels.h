// Signs, among a column's categories, that the file was not written as it was meant.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace sprat::table {

/// The first two levels that a person would take for one: "Paris", "PARIS" and "Paris.".
/// A column with thousands of levels in `all` is not searched.
std::optional<std::pair<std::size_t, std::size_t>> find_twin_levels(
    std::span<const std::string> levels, std::size_t all);

/// The line ends in `level`, if its lines look like rows of a table of `width` columns. Else 0.
std::size_t count_rows_within(std::string_view level, std::size_t width);

}  // namespace sprat::table
