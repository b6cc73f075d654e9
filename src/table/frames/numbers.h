// A frame's numbers and dates, as columns.
#pragma once

#include <cstddef>
#include <span>

#include "base/thread_pool.h"
#include "table/csv/convert.h"
#include "table/frame.h"
#include "table/table.h"

namespace sprat::table {

struct NumberCopy {
  const Numbers* numbers = nullptr;
  Column* column = nullptr;
  bool wide = false;  ///< Double precision is wanted, whatever the values.

  // What the copy found.
  Strays strays;  ///< The infinities.
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
};

/// Fills each column's `narrow` or `wide`, and `missing`. `markers` are values that stand for a
/// missing quantity, such as -999.
void copy_numbers(std::span<NumberCopy> copies, const Table& table, std::span<const double> markers,
                  ThreadPool& pool);

/// Whether these are whole numbers with more digits than a double is sure to hold.
bool holds_long_codes(const NumberCopy& copy);

/// Each value as a file would have it.
Words spell(const Numbers& numbers);

/// The first row with a floating-point number so large that its type skips whole numbers there.
std::optional<std::size_t> find_rounded_code(const Numbers& numbers);

}  // namespace sprat::table
