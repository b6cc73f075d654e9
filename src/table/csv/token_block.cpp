#include "table/csv/token_block.h"

#include <algorithm>
#include <utility>

namespace sprat::table {
namespace {

/// Whole vectors of rows, and few enough tokens to stay near the core.
std::size_t height_for(std::size_t width) {
  constexpr std::size_t most_tokens = 2048;
  constexpr std::size_t lanes = 8;
  return std::clamp(most_tokens / (width + 1) / lanes * lanes, lanes, PlainNumbers::most);
}

}  // namespace

TokenBlock::TokenBlock(const Body& body, std::string_view part, RowCursor& cursor, std::size_t rows,
                       std::span<const std::size_t> columns)
    : body_(body),
      cursor_(cursor),
      splitter_(body, part, Splitter::Wanted::fields),
      columns_(columns),
      all_rows_(rows),
      height_(std::min(height_for(columns.size()), rows)),
      // With a power of two, a row's tokens would compete for a few sets of the cache.
      stride_(height_ + 2),
      tokens_(Buffer<Token>::uninitialized(stride_ * columns.size())) {}

bool TokenBlock::next() {
  first_row_ += rows_;
  rows_ = std::min(height_, all_rows_ - first_row_);
  const Tokenizer& tokenizer = cursor_.tokenizer();
  for (std::size_t slot = 0; slot < rows_; ++slot) {
    cursor_.expect_row();
    const Splitter::Row row = splitter_.split(tokenizer.position());
    if (row.field_ends.size() == body_.width && has_room(row.end)) {
      take_split(row, tokens_.data() + slot);
    } else {
      tokenize(tokens_.data() + slot);
    }
  }
  return rows_ > 0;
}

/// Whether a whole head can be read there. After a fault, a field is nowhere.
bool TokenBlock::has_room(const char* at) const {
  return at != nullptr && std::cmp_greater_equal(cursor_.tokenizer().end() - at, Token::head_size);
}

void TokenBlock::take_split(const Splitter::Row& row, Token* out) {
  const char* const origin = row.origin;
  const char* const row_start = cursor_.tokenizer().position();
  const std::uint32_t* const ends = row.field_ends.data();
  const std::size_t stride = stride_;
  for (const std::size_t column : columns_) {
    const char* start = column == 0 ? row_start : origin + ends[column - 1] + 1;
    const char* end = origin + ends[column];
    // The length counts only if another program has just changed the file.
    const int quote = (*start == '"') & (end - start > 1);
    *out = Token::of_padded({{start + quote, end - quote}});
    out += stride;
  }
  cursor_.tokenizer().accept(row.end);
}

void TokenBlock::tokenize(Token* out) {
  std::size_t index = 0;
  cursor_.read_row([&](std::size_t column, Tokenizer& tokenizer) {
    const Field field = tokenizer.field();
    if (index < columns_.size() && columns_[index] == column)
      out[index++ * stride_] =
          has_room(field.text.data()) ? Token::of_padded(field) : Token::of(field);
  });
}

}  // namespace sprat::table
