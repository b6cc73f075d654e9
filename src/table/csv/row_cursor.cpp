#include "table/csv/row_cursor.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "table/values.h"

namespace sprat::table {
namespace {

bool is_empty(const Field& field) { return trim_cell(field.text).empty(); }

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case ',': return tr("a comma");
    case ';': return tr("a semicolon");
    case '\t': return tr("a tab");
    case ' ': return tr("a space");
    default: return tr("the delimiter");
  }
}

}  // namespace

std::string Body::place(std::size_t line) const {
  return origins ? origins->place(line) : tr("{} line {}", name, line);
}

void RowIssues::merge(const RowIssues& other) {
  for (const auto member : {&RowIssues::comments, &RowIssues::repeated_headers,
                            &RowIssues::stray_quotes, &RowIssues::trailing_separators}) {
    (this->*member).add((other.*member).line, (other.*member).count);
  }
}

RowCursor::RowCursor(const Body& body, std::string_view part, std::size_t first_line)
    : body_(body),
      tokenizer_({part.data(), body.text.data() + body.text.size()}, body.delimiter),
      stop_(part.data() + part.size()),
      next_total_(first_total_from(part.data())),
      first_line_(first_line),
      sees_past_quote_(body.comment != '"' &&
                       (body.header.empty() || !body.header[0].starts_with('"'))) {
  for (std::size_t byte = 0; byte < may_be_skipped_.size(); ++byte) {
    may_be_skipped_[byte] = byte <= '#' || byte >= 0x80;
  }
  const auto watch = [&](char c) { may_be_skipped_[static_cast<unsigned char>(c)] = true; };
  watch(body.delimiter);
  if (body.comment) watch(*body.comment);
  if (!body.header.empty() && !body.header[0].empty()) watch(body.header[0].front());
}

void RowCursor::expect_row() {
  if (!next_row()) fail(tr("{}: the file changed while it was being read.", body_.name));
}

/// The end of the body if there is none.
const char* RowCursor::first_total_from(const char* at) const {
  const auto found =
      std::ranges::lower_bound(body_.totals, static_cast<std::size_t>(at - body_.text.data()));
  return body_.text.data() + (found == body_.totals.end() ? body_.text.size() : *found);
}

bool RowCursor::find_row() {
  while (tokenizer_.position() < stop_) {
    Tokenizer ahead = tokenizer_;
    if (is_row(ahead)) return true;
    tokenizer_ = ahead;
    quotes_seen_ = ahead.stray_quotes();
  }
  return false;
}

/// If the line at `ahead` is not a row, moves `ahead` past it. A faulty line is a row, so that
/// reading it reports the fault.
bool RowCursor::is_row(Tokenizer& ahead) {
  const std::size_t line = first_line_ + ahead.lines();
  const char lead = *ahead.position();
  if (lead == body_.comment) {
    ahead.skip_line();
    return false;
  }
  if (ahead.position() > next_total_) next_total_ = first_total_from(ahead.position());
  if (ahead.position() == next_total_) {
    ahead.record(fields_);
    return false;
  }
  const std::string_view first = trim_cell(Tokenizer(ahead).field().text);
  const bool like_header = !body_.header.empty() && first == body_.header[0];
  if (!first.empty() && !like_header && lead != '#' && lead != utf8_bom[0]) return true;

  ahead.skip_byte_order_mark();
  const Tokenizer start = ahead;
  ahead.record(fields_);
  const bool faulty = ahead.fault() != Tokenizer::Fault::none;
  const auto extra =
      fields_.begin() + static_cast<std::ptrdiff_t>(std::min(fields_.size(), body_.width));
  const bool fits = fields_.size() >= body_.width && std::all_of(extra, fields_.end(), is_empty);

  if (lead == '#' && body_.width > 1 && (faulty || !fits)) {
    issues_.comments.add(line);
    ahead = start;
    ahead.skip_line();
    return false;
  }
  if (faulty) return true;
  if (std::all_of(fields_.begin(), fields_.end(), is_empty)) return body_.keep_empty_rows && fits;
  if (fits && std::equal(fields_.begin(), extra, body_.header.begin(), body_.header.end(),
                         [](const Field& field, std::string_view name) {
                           return trim_cell(field.text) == name;
                         })) {
    issues_.repeated_headers.add(line);
    return body_.keep_header_copies;
  }
  return true;
}

void RowCursor::end_row() {
  if (tokenizer_.in_record()) {
    issues_.trailing_separators.add(line_);
    while (tokenizer_.in_record()) {
      if (!is_empty(tokenizer_.field())) fail_row();
    }
  }
  if (tokenizer_.fault() != Tokenizer::Fault::none) fail_row();
  issues_.stray_quotes.add(line_, tokenizer_.stray_quotes() != quotes_seen_);
  quotes_seen_ = tokenizer_.stray_quotes();
}

void RowCursor::fail_row() {
  Tokenizer again({row_start_, tokenizer_.end()}, body_.delimiter);
  again.record(fields_);
  if (again.fault() != Tokenizer::Fault::none) fail_tokenizing(body_.place(line_), again.fault());

  std::string hint;
  if (again.stray_quotes() > 0) {
    hint = tr(
        "Put a value that contains a double quote in double quotes, and write that quote twice.");
  } else if (fields_.size() > body_.width) {
    hint = tr("If a value contains {}, put it in double quotes.", delimiter_name(body_.delimiter));
  } else if (again.position() == again.end()) {
    hint = tr("The file may be cut short. If this line is a footnote, delete it.");
  } else {
    hint = tr("Every row needs a field for each column; leave it empty if the value is missing.");
  }
  constexpr std::size_t near_the_top = 30;
  if (line_ < body_.first_line + near_the_top) {
    hint += tr(" If the table was taken to start in the wrong place, give --skip-lines.");
  }
  fail(tr("{} line {}: expected {} but found {}.", body_.name, line_,
          count_of(body_.width, "field"), grouped(fields_.size())),
       hint);
}

}  // namespace sprat::table
