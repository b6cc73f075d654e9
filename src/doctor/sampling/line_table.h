// CPython's tables from an instruction to its place in the source.
#pragma once

#include <cstdint>
#include <string_view>

namespace sprat::doctor {

struct Position {
  std::int64_t line = 0;
  /// The expression's bytes within that line, from Python 3.11 on. Both are 0 if they are unknown.
  std::size_t column = 0;
  std::size_t end_column = 0;  ///< Past the line's end, if the expression goes on.
};

/// Of the instruction that is `offset` bytes into a code object. One that the compiler added takes
/// the line before it. A damaged table gives some position, and does no harm.
Position position_of(std::string_view table, std::uint64_t minor_version, std::int64_t first_line,
                     std::int64_t offset);

}  // namespace sprat::doctor
