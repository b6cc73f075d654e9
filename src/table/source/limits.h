// What the reader refuses. docs/reading.md states the same figures.
#pragma once

#include <cstddef>
#include <string>

namespace sprat::table {

inline constexpr std::size_t max_columns = 100'000;
inline constexpr std::size_t max_cell_size = std::size_t{4} << 20;
/// Category codes are 32-bit.
inline constexpr std::size_t max_rows = 2'000'000'000;

/// A compressed file may grow to the larger of these. Real tables grow 3 to 30 times.
inline constexpr std::size_t free_expansion_size = std::size_t{256} << 20;
inline constexpr std::size_t max_expansion = 200;

/// Fails unless `bytes` more can be allocated for the table `name`.
void require_memory(const std::string& name, double bytes);

}  // namespace sprat::table
