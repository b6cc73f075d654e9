// From the tokens of one column of a chunk to its cells and statistics.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "table/cells/column_writer.h"
#include "table/csv/row_cursor.h"
#include "table/csv/token.h"

namespace sprat::table {

class ColumnParser {
 public:
  virtual ~ColumnParser() = default;

  /// `first_row` is counted from the start of the chunk.
  virtual void add(std::span<const Token> tokens, std::size_t first_row) = 0;
  /// Only now are its results complete.
  virtual void finish() = 0;
};

/// What the parsers of a chunk share.
struct ChunkContext {
  const Body& body;
  const CellCounter& counter;
  std::size_t first_row;
};

// The arguments outlive the parser.

/// Counts the forms of the cells. Unless `floats` is empty, it stores their numbers there too.
std::unique_ptr<ColumnParser> number_scanner(const ChunkContext& chunk, ColumnStats& stats,
                                             std::span<float> floats);

/// Fills a batch of codes. It counts the forms of the cells too, unless `stats` is null.
std::unique_ptr<ColumnParser> level_parser(const ChunkContext& chunk, ColumnStats* stats,
                                           ColumnBatch& batch);

/// Fills a batch of doubles, for a column of numbers or dates that has been planned.
std::unique_ptr<ColumnParser> value_parser(const ChunkContext& chunk, const ColumnState& state,
                                           ColumnBatch& batch);

}  // namespace sprat::table
