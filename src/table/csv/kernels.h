// The reader's innermost loops, compiled for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "table/csv/token.h"

namespace sprat::table {

struct LineEnd {
  std::uint32_t offset;
  std::uint32_t fields;  ///< In this line and all before it, if they are listed.
};

/// What `classify` gives for tokens that are empty, or are such as `-12` or `3.25`, perhaps after a
/// space. A token may be *declined*, as a long one is, and is then in no set.
struct PlainNumbers {
  using Set = std::uint64_t;  ///< A bit for each token.
  static constexpr std::size_t most = 64;

  std::array<double, most> values;  ///< NaN if empty or declined.
  Set empty;
  Set whole;
  Set fraction;
  Set fraction_or_group;  ///< Such as 1.234.
  /// Those fractions whose value may be a unit or two off, though it rounds to the same float.
  Set inexact;

  Set taken() const { return empty | whole | fraction | fraction_or_group; }
};

struct CsvKernels {
  /// The arrays of `find_separators` need room for this many more items than its text has bytes.
  static constexpr std::size_t slack = 80;

  /// Lists the ends of the lines of `text`, which starts with a record, and returns how many.
  /// Unless `field_ends` is null, it lists the end of each of their fields there. CRLF ends at CR.
  ///
  /// It stops before the first line that is not *regular*: one with a quote that is not at the very
  /// start or end of a field, or with a line end within quotes. Fields between spaces are listed
  /// only where there is one space between each and the next, and no tab.
  std::size_t (*find_separators)(std::string_view text, char delimiter, LineEnd* line_ends,
                                 std::uint32_t* field_ends);

  void (*read_plain_numbers)(std::span<const Token> tokens, char decimal, PlainNumbers& numbers);
};

/// Those for each instruction set that this CPU has, the fastest first.
const std::vector<CsvKernels>& csv_kernels();

}  // namespace sprat::table
