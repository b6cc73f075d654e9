#include "table/formats/text_builder.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "base/error.h"
#include "table/source/limits.h"

namespace sprat::table {

void append_field(std::optional<std::string_view> cell, std::string& line, char delimiter) {
  if (!cell) return;
  const auto is_special = [delimiter](char c) {
    return c == delimiter || c == '"' || (c == ';' && delimiter == ',') || c == '\t' ||
           is_line_end(c);
  };
  if (!cell->empty() && std::ranges::none_of(*cell, is_special) && !cell->starts_with(utf8_bom)) {
    line += *cell;
    return;
  }
  line += '"';
  for (const char c : *cell) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

std::size_t ColumnSet::find_or_add(std::string_view name) {
  const auto column = static_cast<std::size_t>(names_.code(name));
  last_next_.resize(names().size(), SIZE_MAX);
  return column;
}

void ColumnSet::precedes(std::size_t column, std::size_t next) {
  if (std::exchange(last_next_[column], next) != next) pairs_.emplace(column, next);
}

// A topological sort, which breaks a tie or a cycle in favour of the column that was seen first.
std::vector<std::size_t> ColumnSet::order() const {
  const std::size_t count = names().size();
  std::vector<std::size_t> waiting(count);
  for (const auto& [column, next] : pairs_) ++waiting[next];
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t column = 0; column < count; ++column) {
    if (waiting[column] == 0) ready.push(column);
  }
  std::vector<std::size_t> order;
  for (std::size_t earliest = 0; order.size() < count;) {
    if (ready.empty()) {
      while (waiting[earliest] == 0) ++earliest;
      waiting[earliest] = 0;
      ready.push(earliest);
    }
    const std::size_t column = order.emplace_back(ready.top());
    ready.pop();
    for (auto pair = pairs_.lower_bound({column, 0}); pair != pairs_.end() && pair->first == column;
         ++pair) {
      if (waiting[pair->second] > 0 && --waiting[pair->second] == 0) ready.push(pair->second);
    }
  }
  return order;
}

TextBuilder::TextBuilder(const Source& source, const ReadContext& context)
    : name_(source.name()), context_(context), spool_(name_, context.budget) {}

void TextBuilder::start_file(const std::string& name, bool has_lines) {
  origins_->files.push_back({line_, name, has_lines});
}

void TextBuilder::start_row(std::size_t number) {
  origins_->numbers.add(line_, number);
  if (++rows_ % 1024 == 0) origins_->numbers.keep_within(context_.budget);
}

void TextBuilder::add_row(std::span<const std::optional<std::string_view>> cells,
                          std::size_t number) {
  start_row(number);
  widths_.insert(cells.size());
  row_.clear();
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (column > 0) row_ += ',';
    append_field(cells[column], row_);
  }
  spool_.append(row_ += '\n');
  line_ += count_line_ends(row_);
}

void TextBuilder::add_text(std::string_view text) {
  spool_.append(text);
  while (!text.empty()) {
    start_row(rows_ + 1);
    // A row ends with the first line that leaves no quote open.
    for (bool quoted = false; !text.empty();) {
      quoted ^= std::ranges::count(take_line(text), '"') % 2 != 0;
      ++line_;
      if (!quoted) break;
    }
  }
}

TextTable TextBuilder::finish_sheet(std::unique_ptr<Source> source) && {
  source->replace(std::move(spool_).finish());
  ReadOptions options = context_.options;
  options.delimiter = ',';
  const std::string_view text = source->bytes().view();
  return TextTable::detect(std::move(source), text, options, context_.hints, origins_);
}

Bytes TextBuilder::rearranged(const Bytes& text, std::span<const std::size_t> order) const {
  Spool spool(name_, context_.budget);
  Tokenizer tokenizer(text.view(), ',');
  std::vector<std::string_view> fields;
  std::string row;
  for (const char* released = tokenizer.position(); tokenizer.position() != tokenizer.end();) {
    const char* start = tokenizer.position();
    if (std::cmp_greater(start - released, piece_size))
      text.passed({std::exchange(released, start), start});
    const std::size_t line = tokenizer.lines() + 1;
    fields.clear();
    for (bool more = true; more; more = tokenizer.in_record()) {
      start = tokenizer.position();
      const std::size_t size = tokenizer.field().text.size();
      if (tokenizer.fault() != Tokenizer::Fault::none)
        fail_tokenizing(origins_->place(line), tokenizer.fault());
      fields.emplace_back(start, size + (*start == '"' ? 2 : 0));
    }
    row.clear();
    for (const std::size_t column : order)
      row.append(column < fields.size() ? fields[column] : "") += ',';
    row.back() = '\n';
    spool.append(row);
  }
  return std::move(spool).finish();
}

TextTable TextBuilder::finish(std::unique_ptr<Source> source, std::span<const std::string> names,
                              std::span<const StoredType> types,
                              std::span<const std::size_t> order) && {
  if (order.empty()) fail(tr("{}: there are no columns.", name_));
  if (order.size() > max_columns) fail_tokenizing(name_, Tokenizer::Fault::many_fields);
  Bytes text = std::move(spool_).finish();
  widths_.insert(names.size());
  if (widths_.size() > 1 || order.size() < names.size() || !std::ranges::is_sorted(order))
    text = rearranged(text, order);
  source->replace(std::move(text));

  TextTable table;
  Structure& structure = table.structure;
  for (const std::size_t column : order) {
    structure.names.emplace_back(trim_cell(names[column]));
    table.types.push_back(types[column]);
  }
  structure.has_header = true;
  structure.unnamed_index = order.size() > 1 && structure.names[0].empty();
  if (const auto repeated = make_names_unique(structure.names); !repeated.empty()) {
    structure.warnings.push_back(
        {"repeated_names",
         tr("{}: the names repeat {}. Later copies are named with _2, _3 and so on.", name_,
            quote_list(repeated))});
  }
  structure.below_header = source->bytes().view();
  structure.body = {.name = name_,
                    .text = structure.below_header,
                    .width = order.size(),
                    .keep_empty_rows = context_.hints != nullptr,
                    .origins = origins_};
  table.layout = {.compression = source->compression(),
                  .encoding = source->encoding(),
                  .has_header = true,
                  .names = structure.names};
  table.source = std::move(source);
  return table;
}

}  // namespace sprat::table
