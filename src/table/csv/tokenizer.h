// Splitting text into records and fields, as RFC 4180 has it, with any line ends.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "table/values.h"

namespace sprat::table {

struct Field {
  std::string_view text;  ///< Without the quotes around it.
  bool escaped = false;   ///< The quotes within `text` are still doubled.

  std::string unescaped() const;
};

/// A quote opens a field only at its start, after any spaces, and only if the field ends where
/// the quote closes. Any other quote is an ordinary character, and is counted as stray.
///
/// Trial runs with a wrong delimiter or start are routine, so a fault is a state, not an exception.
class Tokenizer {
 public:
  enum class Fault { none, open_quote, long_cell, many_fields };

  /// A space as `delimiter` stands for runs of spaces and tabs.
  Tokenizer(std::string_view text, char delimiter)
      : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter) {}

  const char* position() const { return at_; }
  const char* end() const { return end_; }
  /// Whether another field of the same record follows.
  bool in_record() const { return in_record_; }
  /// The line ends passed, those within quotes included.
  std::size_t lines() const { return lines_; }
  std::size_t stray_quotes() const { return stray_quotes_; }
  /// After a fault, the tokenizer is at the end of its text.
  Fault fault() const { return fault_; }

  Field field();

  /// Replaces `fields` with those up to the end of the record.
  void record(std::vector<Field>& fields);

  /// For a caller that has parsed the field itself: moves past it if it ends at `stop`.
  bool accept(const char* stop) {
    if (stop == end_) {
      at_ = stop;
      in_record_ = false;
    } else if (*stop == delimiter_ && delimiter_ != ' ') {
      at_ = stop + 1;
      in_record_ = true;
    } else if (is_line_end(*stop)) {
      at_ = stop + (*stop == '\r' && stop + 1 != end_ && stop[1] == '\n' ? 2 : 1);
      in_record_ = false;
      ++lines_;
    } else {
      return delimiter_ == ' ' && accept_run(stop);
    }
    return true;
  }

  void skip_line();
  /// A file that was joined on may bring one, which would hide a quote after it.
  void skip_byte_order_mark();

 private:
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }
  const char* skip_padding(const char* at) const;
  bool accept_run(const char* stop);
  bool quoted_field(const char* open, Field& field);
  Field bare_field(const char* start);
  void stop(Fault fault);

  const char* at_;
  const char* end_;
  char delimiter_;
  bool in_record_ = false;
  Fault fault_ = Fault::none;
  std::size_t lines_ = 0;
  std::size_t stray_quotes_ = 0;
};

[[noreturn]] void fail_tokenizing(const std::string& place, Tokenizer::Fault fault);

}  // namespace sprat::table
