#include "table/csv/text_table.h"

#include <fmt/core.h>

#include <utility>

namespace sprat::table {

TextTable TextTable::detect(std::unique_ptr<Source> source, std::string_view text,
                            const ReadOptions& options, const LayoutHints* hints,
                            std::shared_ptr<const Origins> origins) {
  Structure found = find_structure(*source, text, options, hints, std::move(origins));
  Layout layout = {source->compression(), source->encoding(),  found.body.delimiter,
                   found.has_header,      found.skipped_lines, found.names};
  layout.has_captions = found.has_captions;
  std::vector<StoredType> types(found.names.size());
  return {std::move(source), std::move(found), std::move(layout), std::move(types)};
}

std::vector<Warning> TextTable::warnings(const RowIssues& issues, std::size_t rows) const {
  std::vector<Warning> all = source->warnings();
  all.insert(all.end(), structure.warnings.begin(), structure.warnings.end());
  const auto warn = [&](const char* code, const Occurrences& seen, const std::string& message) {
    if (seen.count == 0) return;
    const std::string place = structure.body.place(seen.line);
    all.push_back({code, seen.count == 1 ? tr("{}: {}", place, message)
                                         : tr("{} and {}: {}", place,
                                              count_of(seen.count - 1, "later line"), message)});
  };
  warn("comment_skipped", issues.comments,
       tr("skipped as a comment, since it starts with # and does not fit the table. To skip all "
          "such lines quietly, give --comment '#'."));
  warn("repeated_header", issues.repeated_headers,
       structure.body.keep_header_copies
           ? tr("a copy of the header, as when files are joined. It gets a prediction too, so that "
                "the rows line up, but that one means nothing.")
           : tr("skipped as a copy of the header, as when files are joined."));
  warn("stray_quote", issues.stray_quotes,
       tr("a double quote within a value was kept as it is. If it is meant to enclose the value, "
          "put it at both ends and write any quote within twice."));
  if (issues.trailing_separators.count < rows) {
    warn("extra_separators", issues.trailing_separators,
         tr("empty fields after the last column were dropped. If a value contains the delimiter, "
            "put it in double quotes."));
  }
  return all;
}

RawRows::RawRows(const TextTable& table)
    : table_(table),
      cursor_(table.structure.body, table.structure.body.text, table.structure.body.first_line),
      released_(table.structure.body.text.data()),
      fields_(table.structure.body.width),
      unescaped_(fields_.size()) {}

bool RawRows::next() {
  if (const char* at = cursor_.tokenizer().position(); std::cmp_greater(at - released_, piece_size))
    table_.source->bytes().passed({std::exchange(released_, at), at});
  if (!cursor_.next_row()) return false;
  cursor_.read_row([&](std::size_t column, Tokenizer& tokenizer) {
    const char* start = tokenizer.position();
    const bool quoted = start != tokenizer.end() && *start == '"';
    fields_[column] = tokenizer.field();
    if (fields_[column].text.empty()) fields_[column].escaped = quoted;
  });
  return true;
}

std::optional<std::string_view> RawRows::cell(std::size_t column) {
  const Field& field = fields_[column];
  if (field.escaped) return unescaped_[column] = field.unescaped();
  return field.text.empty() ? std::nullopt : std::optional(field.text);
}

}  // namespace sprat::table
