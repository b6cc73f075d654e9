// Splitting regular rows many at a time. Any other row is left to the Tokenizer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "table/csv/kernels.h"
#include "table/csv/row_cursor.h"

namespace sprat::table {

/// It searches a window of the text ahead of the row that is asked for.
class Splitter {
 public:
  enum class Wanted { lines, fields };

  struct Row {
    const char* end = nullptr;  ///< Its line end. Null if the Tokenizer must read it.
    const char* origin = nullptr;
    std::span<const std::uint32_t> field_ends;  ///< From `origin`. None unless wanted.
  };

  /// For the rows within `part` of the body.
  Splitter(const Body& body, std::string_view part, Wanted wanted);

  /// The row at `start`, which is later than any asked for before.
  Row split(const char* start) {
    while (next_ < lines_ && origin_ + line_ends_[next_].offset < start) ++next_;
    if (next_ == lines_ && !search(start)) return {};
    const std::size_t first = next_ == 0 ? 0 : line_ends_[next_ - 1].fields;
    const LineEnd line = line_ends_[next_++];
    if (field_ends_.empty()) return {origin_ + line.offset};
    return {origin_ + line.offset, origin_, {&field_ends_[first], line.fields - first}};
  }

 private:
  /// Returns whether the first row is regular.
  bool search(const char* start);

  const char* end_;
  char delimiter_;
  std::size_t window_;
  const CsvKernels& kernels_ = csv_kernels().front();
  Buffer<LineEnd> line_ends_;
  Buffer<std::uint32_t> field_ends_;
  const char* origin_ = nullptr;
  std::size_t lines_ = 0;
  std::size_t next_ = 0;
};

}  // namespace sprat::table
