// A table as another library holds it in memory. Numbers are borrowed, not copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "table/frames/arrow_abi.h"

namespace sprat::table {

enum class NumberType { i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64 };

/// Arrow's bitmap: a bit for each row, from the lowest of each byte.
struct Bits {
  const std::uint8_t* bytes = nullptr;  ///< Null if all are set.
  std::size_t offset = 0;

  bool operator[](std::size_t row) const {
    return bytes == nullptr || ((bytes[(offset + row) / 8] >> (offset + row) % 8) & 1) != 0;
  }
};

/// Consecutive rows of a column, in the machine's byte order and with any alignment.
struct NumberRun {
  NumberType type = NumberType::f64;
  const std::byte* first = nullptr;
  std::ptrdiff_t stride = 0;  ///< In bytes.
  std::size_t rows = 0;
  Bits present;  ///< A NaN is missing too.
};

struct Numbers {
  enum class Meaning { quantity, boolean, date, time_of_day };

  Meaning meaning = Meaning::quantity;
  /// A value is the stored number × `factor` / `divisor`. For dates and times it is in seconds.
  double factor = 1;
  double divisor = 1;
  std::vector<NumberRun> runs;
};

/// Text, as its different spellings.
struct Words {
  enum class Meaning {
    cells,       ///< Read like a file's: they may turn out to be numbers or dates.
    categories,  ///< Declared to be categories.
    labels,      ///< Categories that are taken verbatim: none is trimmed, merged or missing.
  };

  Meaning meaning = Meaning::cells;
  std::vector<std::string> spellings;  ///< UTF-8. Some may be unused or the same.
  std::vector<std::int32_t> codes;     ///< Each row's spelling, or a negative number for none.
};

/// A column that is an error unless it is left out.
struct Unreadable {
  std::string contents;  ///< "lists"
};

struct FrameColumn {
  std::string name;
  std::variant<Numbers, Words, Unreadable> cells;
};

struct Frame {
  std::string name;  ///< For messages.
  std::size_t rows = 0;
  bool has_names = true;  ///< If not, columns are matched by position, whatever they are called.
  /// Its numbers were chosen as inputs, so that none is taken for an index or an identifier.
  bool declares_numbers = false;
  std::vector<FrameColumn> columns;
  std::vector<std::shared_ptr<void>> owners;  ///< Of what the columns borrow.
};

/// Reads `stream` to its end and adds its columns to `frame`, which then owns the arrays. It is a
/// stream of records, or with `one_column` of that column's values. Returns the number of rows.
/// The caller releases `stream`.
std::size_t add_arrow_stream(ArrowArrayStream& stream, Frame& frame, bool one_column);

}  // namespace sprat::table
