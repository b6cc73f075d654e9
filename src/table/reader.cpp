#include "table/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "table/csv/chunks.h"
#include "table/csv/columns.h"
#include "table/csv/convert.h"
#include "table/csv/structure.h"
#include "table/source/source.h"
#include "table/table.h"

namespace sprat::table {
namespace {

void check(const ReadOptions& options) {
  const auto unusable = [](std::optional<char> c) {
    return c && (*c == '"' || is_line_end(*c) || static_cast<unsigned char>(*c) >= 0x80);
  };
  if (unusable(options.delimiter)) {
    fail_usage("--delimiter must be an ASCII character, and not a double quote or a line end.");
  }
  if (unusable(options.comment) || (options.comment && options.comment == options.delimiter)) {
    fail_usage(
        "--comment must be an ASCII character, and not a double quote, a line end or the "
        "delimiter.");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail_usage("--decimal must be '.' or ','.");
  }
}

void warn_of(const Oddities& oddities, Table& table) {
  const auto warn = [&](const char* code, const Sightings& seen, std::string_view message) {
    if (seen.count == 0) return;
    const std::string others =
        seen.count == 1 ? "" : fmt::format(" and {}", count_of(seen.count - 1, "later line"));
    table.warnings.push_back(
        {code, fmt::format("{} line {}{}: {}", table.name, seen.line, others, message)});
  };
  warn("comment_skipped", oddities.comments,
       "skipped as a comment, since it starts with # and does not fit the table. To skip all such "
       "lines quietly, give --comment '#'.");
  warn("repeated_header", oddities.repeated_headers,
       "skipped as a copy of the header, as when files are joined.");
  warn("stray_quote", oddities.stray_quotes,
       "a double quote within a value was kept as it is. If it is meant to enclose the value, "
       "put it at both ends and write any quote within twice.");
  if (oddities.trailing_separators.count < table.rows) {
    warn("extra_separators", oddities.trailing_separators,
         "empty fields after the last column were dropped. If a value contains the delimiter, "
         "put it in double quotes.");
  }
}

}  // namespace

Reader::Reader(ReadOptions options) : options_(std::move(options)) { check(options_); }

std::size_t Reader::find_column(std::string_view column, std::string_view flag) const {
  return find_name(layout().names, column, flag, name(), layout().has_header, layout().in_memory);
}

Table Reader::read(std::span<const ColumnRequest> requests) {
  Table table{.name = name(), .in_memory = layout().in_memory};
  for (const std::string& column : layout().names) table.columns.push_back({.name = column});

  std::vector<ColumnRequest> merged(requests.begin(), requests.end());
  merged.resize(table.columns.size());
  std::vector<std::string_view> flags(merged.size());
  const auto declare = [&](const std::vector<std::string>& columns, std::string_view flag,
                           ColumnKind kind) {
    for (const std::string& column : columns) {
      const std::size_t at = find_column(column, flag);
      if (!flags[at].empty() && flags[at] != flag) {
        fail_usage(fmt::format("column {} is in both {} and {}.", quote(column), flags[at], flag));
      }
      flags[at] = flag;
      if (!merged[at].kind) merged[at].kind = kind;
      table.columns[at].declared = merged[at].kind == kind;
    }
  };
  declare(options_.numeric, "--numeric", ColumnKind::number);
  declare(options_.categorical, "--categorical", ColumnKind::category);
  declare(options_.dates, "--dates", ColumnKind::date);

  fill(merged, table);
  if (table.rows == 0) {
    table.warnings.push_back({"no_rows", fmt::format("{}: the table has no rows.", name())});
  }
  return table;
}

struct TableReader::State {
  template <typename... Input>
  State(const ReadOptions& options, ThreadPool& threads, const LayoutHints* hints,
        std::size_t bytes_per_chunk, const Budget& budget, Input&&... input)
      : pool(threads),
        chunk_size(bytes_per_chunk),
        source(std::forward<Input>(input)..., options.encoding, pool, budget),
        structure(find_structure(source, options, hints)),
        layout{source.compression(), source.encoding(),       structure.body.delimiter,
               structure.has_header, structure.skipped_lines, structure.names} {}

  const RowIndex& index() {
    if (!built_index) built_index.emplace(source, structure.body, chunk_size, pool);
    return *built_index;
  }

  ThreadPool& pool;
  std::size_t chunk_size;
  Source source;
  Structure structure;
  Layout layout;
  std::optional<RowIndex> built_index;
  double held = 0;  ///< By the table that was read last.
};

TableReader::TableReader(const std::string& path, const ReadOptions& options, ThreadPool& pool,
                         const LayoutHints* hints, const Budget& budget)
    : Reader(options),
      state_(std::make_unique<State>(options, pool, hints, default_chunk_size, budget, path)) {}

TableReader::TableReader(std::string name, std::string_view bytes, const ReadOptions& options,
                         ThreadPool& pool, const LayoutHints* hints, std::size_t chunk_size,
                         const Budget& budget)
    : Reader(options),
      state_(std::make_unique<State>(options, pool, hints, chunk_size, budget, std::move(name),
                                     bytes)) {}

TableReader::~TableReader() = default;

const std::string& TableReader::name() const { return state_->source.name(); }

const Layout& TableReader::layout() const { return state_->layout; }

void TableReader::fill(std::span<const ColumnRequest> requests, Table& table) {
  const Structure& structure = state_->structure;
  table.warnings = structure.warnings;
  table.columns[0].unnamed_index = structure.unnamed_index;

  const RowIndex& index = state_->index();
  table.rows = index.rows();
  table.lines = index.lines();
  warn_of(read_columns(index, requests, options(), structure.likely_decimal, table), table);
  const std::vector<Warning> first = state_->source.warnings();
  table.warnings.insert(table.warnings.begin(), first.begin(), first.end());
  state_->held = bytes_held(table);
}

Column TableReader::read_as_category(std::size_t column) {
  Column result{.name = layout().names.at(column), .kind = ColumnKind::category, .declared = true};
  Conversion conversion{column, &result};
  do {
    convert(state_->index(), {&conversion, 1}, MissingValues(options()), state_->held);
  } while (conversion.needed);
  return result;
}

std::vector<std::vector<std::string>> TableReader::preview(std::size_t rows) const {
  // In a single column, a blank line is an empty cell.
  Body body = state_->structure.body;
  if (body.width == 1) {
    body.text = state_->structure.below_header;
    body.keep_empty_rows = true;
  }
  std::vector<std::vector<std::string>> cells;
  RowCursor cursor(body, body.text, body.first_line);
  while (cells.size() < rows && cursor.next_row()) {
    std::vector<std::string>& row = cells.emplace_back();
    cursor.read_row(
        [&](std::size_t, Tokenizer& tokenizer) { row.push_back(tokenizer.field().unescaped()); });
  }
  return cells;
}

}  // namespace sprat::table
