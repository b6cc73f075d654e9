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

inline constexpr std::size_t most_placeholders = 3;

/// Whether there are many numbers and only a few words, such as "unknown".
bool are_numbers_and_placeholders(std::span<const std::string> levels, char decimal);

/// "mm", if there are many levels and each is a number followed by that.
std::optional<std::string_view> common_unit(std::span<const std::string> levels);
/// Whether `level` is a number followed by whatever follows the digits of `first`.
bool has_unit_of(std::string_view level, std::string_view first);

/// The line ends in `level`, if its lines look like rows of a table of `width` columns. Else 0.
std::size_t count_rows_within(std::string_view level, std::size_t width);

}  // namespace sprat::table
