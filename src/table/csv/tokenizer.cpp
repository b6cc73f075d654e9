#include "table/csv/tokenizer.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "table/csv/swar.h"
#include "table/source/limits.h"

namespace sprat::table {

namespace {

// Eight bytes are tested at once. A byte is marked by its top bit.
constexpr std::uint64_t top_bits = 0x80 * each_byte;

/// Marks the first byte below `bound`. A borrow may mark later ones too.
constexpr std::uint64_t first_below(std::uint64_t bytes, unsigned bound) {
  return (bytes - bound * each_byte) & ~bytes & top_bits;
}

constexpr std::uint64_t first_equal(std::uint64_t bytes, char wanted) {
  return first_below(bytes ^ (wanted * each_byte), 1);
}

/// Moves, a word at a time, over bytes that are not the delimiter, a quote or a control character
/// up to CR. Within a word of `limit` it stops early.
const char* skip_ordinary(const char* at, const char* limit, char delimiter) {
  for (std::uint64_t bytes = 0; limit - at >= 8; at += 8) {
    std::memcpy(&bytes, at, sizeof bytes);
    const std::uint64_t found =
        first_equal(bytes, delimiter) | first_equal(bytes, '"') | first_below(bytes, '\r' + 1);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  return at;
}

}  // namespace

std::string Field::unescaped() const {
  if (!escaped) return std::string(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) result += text[at];
  return result;
}

Field Tokenizer::field() {
  const char* start = skip_padding(at_);
  if (start != end_ && *start == '"') {
    if (Field quoted; quoted_field(start, quoted)) return quoted;
  }
  return bare_field(delimiter_ == ' ' ? start : at_);
}

void Tokenizer::record(std::vector<Field>& fields) {
  fields.clear();
  do {
    if (fields.size() == max_columns + 1) return stop(Fault::many_fields);  // One may be trailing.
    fields.push_back(field());
  } while (in_record_);
}

void Tokenizer::skip_line() { accept(std::find_if(at_, end_, is_line_end)); }

void Tokenizer::skip_byte_order_mark() {
  if (std::string_view(at_, end_).starts_with(utf8_bom)) at_ += utf8_bom.size();
}

const char* Tokenizer::skip_padding(const char* at) const {
  while (at != end_ && is_padding(*at)) ++at;
  return at;
}

bool Tokenizer::accept_run(const char* stop) {
  const char* next = skip_padding(stop);
  if (next == stop) return false;
  if (next == end_ || is_line_end(*next)) return accept(next);
  at_ = next;
  in_record_ = true;
  return true;
}

bool Tokenizer::quoted_field(const char* open, Field& field) {
  const char* start = open + 1;
  const char* limit = start + std::min<std::size_t>(end_ - start, max_cell_size + 1);
  const char* close = start;
  while (true) {
    close =
        close < limit ? static_cast<const char*>(std::memchr(close, '"', limit - close)) : nullptr;
    if (close == nullptr) {
      stop(limit == end_ ? Fault::open_quote : Fault::long_cell);
      return true;
    }
    if (close + 1 == end_ || close[1] != '"') break;
    field.escaped = true;
    close += 2;
  }
  if (!accept(close + 1) && !accept(skip_padding(close + 1))) return false;
  field.text = {start, close};
  lines_ += count_line_ends(field.text);
  return true;
}

Field Tokenizer::bare_field(const char* start) {
  const char* limit = start + std::min<std::size_t>(end_ - start, max_cell_size + 1);
  const char* at = start;
  for (; (at = skip_ordinary(at, limit, delimiter_)) != limit; ++at) {
    if (*at == delimiter_ || is_line_end(*at) || (*at == '\t' && delimiter_ == ' ')) break;
    stray_quotes_ += *at == '"';
  }
  if (static_cast<std::size_t>(at - start) > max_cell_size) {
    stop(Fault::long_cell);
    return {};
  }
  accept(at);
  return {{start, at}};
}

void Tokenizer::stop(Fault fault) {
  fault_ = fault;
  at_ = end_;
  in_record_ = false;
}

void fail_tokenizing(const std::string& place, Tokenizer::Fault fault) {
  if (fault == Tokenizer::Fault::open_quote) {
    fail(tr("{}: a double quote opens a value and is never closed.", place),
         tr("Close it, and write a quote within a value twice. The file may also be cut short."));
  }
  if (fault == Tokenizer::Fault::long_cell) {
    fail(tr("{}: a cell is longer than the limit of {}.", place, byte_size(max_cell_size)),
         tr("Look for a double quote that is never closed, or give the right --delimiter."));
  }
  fail(tr("{}: more than the limit of {} columns.", place, grouped(max_columns)),
       tr("A table has one row per line. Check the line ends and --delimiter."));
}

}  // namespace sprat::table
