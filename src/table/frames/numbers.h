// A frame's numbers and dates, as columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "base/thread_pool.h"
#include "table/cells/inference.h"
#include "table/frame.h"

namespace sprat::table {

/// From any alignment.
template <typename T>
T load(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// `out` is for the rows from `first` on. Calls `fill(chunk, start, part)` for each part of it that
/// lies in one chunk, from that chunk's row `start` on.
template <typename T, typename Fill>
void fill_from_chunks(const FrameColumn& column, std::size_t first, std::span<T> out,
                      const Fill& fill) {
  auto chunk = std::ranges::upper_bound(column.chunks, first, {}, &Array::first_row) - 1;
  for (std::size_t start = first - chunk->first_row; !out.empty(); ++chunk, start = 0) {
    const std::size_t count = std::min(chunk->rows - start, out.size());
    fill(*chunk, start, out.first(count));
    out = out.subspan(count);
  }
}

/// Fills the allocated columns from their `Numbers`, and sets their `missing`, their
/// least and greatest values, and as their strays the infinities. `markers` are values that stand
/// for a missing quantity, such as -999.
void copy_numbers(const Frame& frame, std::span<ColumnState* const> columns,
                  std::span<const double> markers, ThreadPool& pool);

/// Adds the offsets from UTC of times that have a zone.
void count_offsets(const FrameColumn& column, ColumnStats& stats);

/// Whether these are whole numbers with more digits than a double is sure to hold.
bool holds_long_codes(const FrameColumn& column, const ColumnStats& stats);

/// Its strings, or its numbers as a file would spell them.
Strings as_strings(const Array& array);

/// As Arrow names the tick of which a second has `divisor`. One that it lacks gets the nearest.
std::string_view time_unit(double divisor);

/// See value_type.h.
std::string number_type_name(const Numbers& numbers, LogicalType type);

/// The first row with a floating-point number so large that its type skips whole numbers there.
std::optional<std::size_t> find_rounded_code(const FrameColumn& column);

}  // namespace sprat::table
