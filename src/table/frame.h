// A table as another library holds it: chunks of typed columns, which are borrowed, not copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/function_ref.h"
#include "table/table.h"

struct ArrowArrayStream;

namespace sprat::table {

enum class NumberType { i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, bit };

/// Arrow's bitmap: a bit for each row, from the lowest of each byte.
struct Bits {
  const std::uint8_t* bytes = nullptr;  ///< Null if all are set.
  std::size_t offset = 0;

  bool operator[](std::size_t row) const {
    return bytes == nullptr || ((bytes[(offset + row) / 8] >> (offset + row) % 8) & 1) != 0;
  }
};

/// In the machine's byte order and with any alignment.
struct Numbers {
  NumberType type = NumberType::f64;
  const std::byte* first = nullptr;
  std::ptrdiff_t stride = 0;  ///< In bytes. For `bit`, it is the first row's offset in bits.
  Bits present;               ///< A NaN is missing too.
  /// A value is the stored number × `factor` / `divisor`. For dates and times it is in seconds.
  double factor = 1;
  double divisor = 1;
  /// Decimals that need all their `stride` bytes, and not only `type`. The column is read as text.
  bool overflows = false;
  bool zoned = false;  ///< Times in UTC, and not on a local clock.
  /// Of each of those on its own clock, in seconds. Null if that is not known.
  const std::int32_t* offsets = nullptr;
};

using CodeOf = FunctionRef<std::int32_t(std::string_view)>;

/// Sets `codes` for the rows from `first` on: to what `code_of` gives for the text, or for a null
/// to -1. Text is read on demand, so that only the rows in hand take memory.
using Strings =
    std::function<void(std::size_t first, std::span<std::int32_t> codes, CodeOf code_of)>;

/// Row `i` has the text `text_of(i)`.
template <typename TextOf>
Strings plain_strings(Bits present, const TextOf& text_of) {
  return [=](std::size_t first, std::span<std::int32_t> codes, CodeOf code_of) {
    for (std::size_t i = 0; i < codes.size(); ++i)
      codes[i] = present[first + i] ? code_of(text_of(first + i)) : -1;
  };
}

/// Row `i` has entry `index_of(i)` of a dictionary of `size`, or none if that is negative.
template <typename IndexOf>
Strings dictionary_strings(const Strings& dictionary, std::size_t size, const IndexOf& index_of) {
  return [=](std::size_t first, std::span<std::int32_t> codes, CodeOf code_of) {
    constexpr std::int32_t unseen = -2;
    // Each entry is looked up once, unless remembering that would take more than the rows do.
    std::vector<std::int32_t> seen(size <= 4 * codes.size() ? size : 0, unseen);
    for (std::size_t i = 0; i < codes.size(); ++i) {
      const std::int64_t index = index_of(first + i);
      std::int32_t code = index < 0 ? -1 : unseen;
      std::int32_t& known = index < 0 || seen.empty() ? code : seen[index];
      if (known == unseen) dictionary(index, {&known, 1}, code_of);
      codes[i] = known;
    }
  };
}

/// A column of these is an error unless it is left out.
struct Unsupported {
  std::string contents;  ///< "lists"
};

enum class LogicalType {
  plain,  ///< Quantities, or text that is read like a file's and may be numbers or dates.
  boolean,
  date,
  time_of_day,
  category,
  label,  ///< Categories that are taken verbatim: none is trimmed, merged or missing.
};

/// Consecutive rows of a column.
struct Array {
  std::size_t rows = 0;
  std::variant<Numbers, Strings, Unsupported> cells;
  LogicalType type = LogicalType::plain;
  std::size_t first_row = 0;
};

struct FrameColumn {
  std::string name;
  std::vector<Array> chunks;  ///< At least one. All have the same `type`.
  /// Of numbers or dates that sprat has read from text.
  std::optional<CellFormat> format;
  /// For `--with`, where the chunks do not tell it: see value_type.h.
  std::string stored_type;

  std::size_t rows() const {
    return chunks.empty() ? 0 : chunks.back().first_row + chunks.back().rows;
  }
  void append(Array chunk) {
    chunk.first_row = rows();
    chunks.push_back(std::move(chunk));
  }
};

struct Frame {
  std::string name;  ///< For messages.
  std::size_t rows = 0;
  bool has_names = true;  ///< If not, columns are matched by position, whatever they are called.
  /// Its numbers were chosen as inputs, so that none is taken for an index or an identifier.
  bool declares_numbers = false;
  std::vector<FrameColumn> columns;
  std::vector<std::shared_ptr<void>> owners;  ///< Of what the columns borrow.
  /// If they borrow a mapped file: drops its pages from the resident set.
  std::function<void()> release_pages = [] {};
};

/// Reads `stream` to its end and adds its columns to `frame`, which then owns the arrays. It is a
/// stream of records, or with `one_column` of that column's values. Returns the number of rows.
/// The caller releases `stream`. With `copy`, each batch is released once its chunks have been
/// handed to that, and the caller must point them at their copies.
std::size_t add_arrow_stream(ArrowArrayStream& stream, Frame& frame, bool one_column,
                             const std::function<void(const Array&)>& copy = {});

}  // namespace sprat::table
