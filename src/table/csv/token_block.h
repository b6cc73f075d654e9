// A few rows at a time, split into fields and arranged by column.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "table/csv/row_cursor.h"
#include "table/csv/splitter.h"
#include "table/csv/token.h"

namespace sprat::table {

class TokenBlock {
 public:
  /// For `columns` of the `rows` rows that `cursor` has before it in `part` of the body. The
  /// columns rise. The arguments outlive the block.
  TokenBlock(const Body& body, std::string_view part, RowCursor& cursor, std::size_t rows,
             std::span<const std::size_t> columns);

  /// Moves on to the next rows, if there are any. Fails if one is ragged.
  bool next();

  /// Counted from the start of the part.
  std::size_t first_row() const { return first_row_; }
  /// Of `columns[index]`. There are at most `PlainNumbers::most`.
  std::span<const Token> tokens(std::size_t index) const {
    return {&tokens_[index * stride_], rows_};
  }

 private:
  bool has_room(const char* at) const;
  void take_split(const Splitter::Row& row, Token* out);
  void tokenize(Token* out);

  const Body& body_;
  RowCursor& cursor_;
  Splitter splitter_;
  std::span<const std::size_t> columns_;
  std::size_t all_rows_;
  std::size_t height_;
  std::size_t stride_;
  Buffer<Token> tokens_;
  std::size_t first_row_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace sprat::table
