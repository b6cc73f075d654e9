#include "table/csv/body_texts.h"

#include <utility>

#include "base/language.h"

namespace sprat::table {

void BodyTexts::visit_part(std::string_view part, std::span<const std::size_t> columns,
                           Visit visit) const {
  RowCursor cursor(body_, part, 0);
  std::vector<Field> fields;
  std::vector<std::string_view> cells(columns.size());
  for (const char* released = part.data(); cursor.next_row();) {
    const char* start = cursor.tokenizer().position();
    if (std::cmp_greater(start - released, piece_size))
      bytes_.passed({std::exchange(released, start), start});
    cursor.tokenizer().record(fields);
    if (fields.size() < body_.width) continue;
    for (std::size_t at = 0; at < columns.size(); ++at)
      cells[at] = trim_cell(fields[columns[at]].text);
    if (!visit(start - body_.text.data(), cells)) return;
  }
}

void BodyTexts::visit_all(std::span<const std::size_t> columns, Visit visit) const {
  visit_part(body_.text, columns, visit);
}

/// Lines stand in for rows. If that starts within a quoted cell, a row or two are misread.
void BodyTexts::visit_last(std::size_t rows, std::span<const std::size_t> columns,
                           Visit visit) const {
  std::string_view before = body_.text;
  for (; rows > 0; --rows) {
    before = before.substr(0, before.find_last_not_of("\r\n") + 1);
    before = before.substr(0, before.find_last_of("\r\n") + 1);
  }
  visit_part(body_.text.substr(before.size()), columns, visit);
}

std::string BodyTexts::describe(std::size_t place) const {
  return body_.place(body_.first_line + bytes_.count_lines(body_.text.substr(0, place)));
}

}  // namespace sprat::table
