// Walking the rows of a table. Every pass does it through here, so all agree on what a row is.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/csv/tokenizer.h"
#include "table/table.h"

namespace sprat::table {

/// The text below the header, and how to split it.
struct Body {
  std::string name;  ///< For messages.
  std::string_view text;
  std::size_t first_line = 1;
  char delimiter = ',';
  std::size_t width = 1;
  std::optional<char> comment;
  /// The header's trimmed cells, by which a copy further down is known. May be empty.
  std::vector<std::string_view> header;
  bool keep_empty_rows = false;
  bool keep_header_copies = false;
  std::vector<std::size_t> totals;         ///< Where in `text` such rows start, rising.
  std::shared_ptr<const Origins> origins;  ///< Null if the text is the file's own.

  /// Of a line, for messages.
  std::string place(std::size_t line) const;
};

/// How often something was seen, and on which line first.
struct Occurrences {
  std::size_t count = 0;
  std::size_t line = 0;

  void add(std::size_t at, std::size_t times = 1) {
    if (times == 0) return;
    if (count == 0 || at < line) line = at;
    count += times;
  }
};

/// What a cursor has let pass that the user should hear of.
struct RowIssues {
  Occurrences comments;
  Occurrences repeated_headers;
  Occurrences stray_quotes;
  Occurrences trailing_separators;

  void merge(const RowIssues& other);
};

class RowCursor {
 public:
  /// Walks the rows that start within `part` of the body, which starts on `first_line`.
  RowCursor(const Body& body, std::string_view part, std::size_t first_line);

  /// Moves to the next row, past blank lines, comments, totals and copies of the header.
  bool next_row() {
    if (tokenizer_.position() >= stop_) return false;
    const char* lead = tokenizer_.position();
    lead += *lead == '"' && lead + 1 != stop_ && sees_past_quote_;
    const bool doubtful =
        may_be_skipped_[static_cast<unsigned char>(*lead)] || tokenizer_.position() >= next_total_;
    if (doubtful && !find_row()) return false;
    row_start_ = tokenizer_.position();
    line_ = first_line_ + tokenizer_.lines();
    return true;
  }

  /// For a row that an earlier pass counted. Another program may have changed the file since.
  void expect_row();

  /// The line on which the current row starts.
  std::size_t line() const { return line_; }

  /// Calls `take(column, tokenizer)`, which must consume one field, for each column of the
  /// current row. Fails if the row is ragged.
  template <typename Take>
  void read_row(const Take& take) {
    const std::size_t width = body_.width;
    for (std::size_t column = 0; column < width; ++column) {
      if (column > 0 && !tokenizer_.in_record()) fail_row();
      take(column, tokenizer_);
    }
    end_row();
  }

  Tokenizer& tokenizer() { return tokenizer_; }
  const RowIssues& issues() const { return issues_; }

 private:
  bool find_row();
  const char* first_total_from(const char* at) const;
  bool is_row(Tokenizer& ahead);
  void end_row();
  [[noreturn]] void fail_row();

  const Body& body_;
  Tokenizer tokenizer_;
  const char* stop_;
  const char* next_total_;
  const char* row_start_ = nullptr;
  std::size_t first_line_;
  std::size_t line_ = 0;
  std::size_t quotes_seen_ = 0;
  std::array<bool, 256> may_be_skipped_{};  ///< By a line's first byte.
  bool sees_past_quote_;                    ///< A quote before that byte does not count.
  std::vector<Field> fields_;
  RowIssues issues_;
};

}  // namespace sprat::table
