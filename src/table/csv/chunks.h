// Cutting the body into chunks of whole rows, so that threads can fill columns in place.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "table/csv/row_cursor.h"
#include "table/source/source.h"
#include "table/table.h"

namespace sprat::table {

struct Chunk {
  std::size_t index = 0;
  std::string_view text;
  std::size_t first_line = 0;
  std::size_t first_row = 0;
  std::size_t rows = 0;
};

/// Whether a line end ends a row depends on all the quotes before it. So each chunk is first
/// counted in parallel as if it began with a row, and counted again in the rare case that the
/// chunk before it ends elsewhere.
class ChunkIndex {
 public:
  ChunkIndex(const Source& source, const Body& body, std::size_t chunk_size);

  const Body& body() const { return body_; }
  std::size_t rows() const { return rows_; }
  const LineMap& lines() const { return lines_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }

  /// Calls `work` for each chunk, in parallel. Of several errors, the first in the file is thrown.
  /// `after` is called whenever a run of chunks is done, with their indices.
  void for_each_chunk(
      FunctionRef<void(const Chunk&, RowCursor&)> work,
      FunctionRef<void(Range)> after = [](Range) {}) const;

 private:
  const Source& source_;
  const Body& body_;
  std::vector<Chunk> chunks_;
  std::size_t rows_ = 0;
  LineMap lines_;
};

}  // namespace sprat::table
