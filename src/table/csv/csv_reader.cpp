// Delimited text. Opening detects the layout.
#include <memory>
#include <optional>
#include <utility>

#include "base/language.h"
#include "table/cells/batch_reader.h"
#include "table/cells/cell_parser.h"
#include "table/csv/scan.h"
#include "table/csv/structure.h"

namespace sprat::table {
namespace {

/// `row` is counted from the start of `batch`.
void convert_cell(Field field, std::size_t row, const ColumnWriter& writer,
                  const MissingValues& missing, ColumnBatch& batch) {
  field.text = trim_cell(field.text);
  const bool absent = is_missing(field.text, missing, batch.column.format);
  batch.missing += absent;
  if (batch.column.is_coded()) {
    batch.codes[row] = absent          ? missing_code
                       : field.escaped ? batch.levels.code(field.unescaped())
                                       : batch.levels.code(field.text);
    return;
  }
  const std::optional<double> value = absent ? no_value : read_value(field.text, writer.state());
  batch.doubles[row] = value.value_or(no_value);
  if (!value) batch.strays.add(batch.first_row + row, field.text);
}

/// A model's names and levels.
std::vector<std::string_view> known_texts(const ReadContext& context) {
  std::vector<std::string_view> texts;
  if (context.hints == nullptr || !Rules{context.options.rules}.tells_code_pages()) return texts;
  for (const KnownColumn& column : context.hints->columns) {
    texts.emplace_back(column.name);
    texts.insert(texts.end(), column.levels.begin(), column.levels.end());
  }
  return texts;
}

class CsvReader final : public BatchReader {
 public:
  CsvReader(std::unique_ptr<Source> source, const ReadContext& context)
      : BatchReader(context),
        source_(std::move(source)),
        structure_(find_structure(*source_, source_->decode(context.options, known_texts(context)),
                                  context.options, context.hints)) {
    name_ = source_->name();
    layout_ = {source_->compression(), source_->encoding(),      structure_.body.delimiter,
               structure_.has_header,  structure_.skipped_lines, structure_.names};
    layout_.has_captions = structure_.has_captions;
  }

  TextRows preview(std::size_t rows) const override {
    // In a single column, a blank line is an empty cell.
    Body body = structure_.body;
    if (body.width == 1) {
      body.text = structure_.below_header;
      body.keep_empty_rows = true;
    }
    TextRows cells;
    RowCursor cursor(body, body.text, body.first_line);
    while (cells.size() < rows && cursor.next_row()) {
      std::vector<std::string>& row = cells.emplace_back();
      cursor.read_row(
          [&](std::size_t, Tokenizer& tokenizer) { row.push_back(tokenizer.field().unescaped()); });
    }
    return cells;
  }

 private:
  const ChunkIndex& index() {
    if (!index_) index_.emplace(*source_, structure_.body, context_.chunk_size);
    return *index_;
  }

  std::size_t rows() override { return index().rows(); }
  double most_text_bytes() override { return static_cast<double>(structure_.body.text.size()); }

  void scan(std::span<ColumnState> columns, Table& table) override {
    table.warnings = structure_.warnings;
    table.columns[0].unnamed_index = structure_.unnamed_index;
    table.lines = index().lines();
    States numeric;
    for (ColumnState& state : columns) {
      const ColumnRequest& request = state.request;
      if (request.skip || request.kind.value_or(ColumnKind::number) != ColumnKind::number) continue;
      numeric.emplace_back(&state)->floats_with = structure_.likely_decimal;
    }
    allocate(numeric, false);
    issues_ = scan_rows(index(), columns, {structure_.likely_decimal, missing_, rules_});
  }

  void yield_batches(std::span<ColumnWriter> writers) override {
    std::vector<std::size_t> positions;
    for (const ColumnWriter& writer : writers) positions.push_back(writer.state().position);
    std::vector<std::vector<ColumnBatch>> batches(index().chunks().size());
    const auto for_each_writer = [&](FunctionRef<void(std::size_t)> work) {
      if (batches.size() > 1) return context_.pool.for_each(writers.size(), work);
      for (std::size_t slot = 0; slot < writers.size(); ++slot) work(slot);
    };
    index().for_each_chunk(
        [&](const Chunk& chunk, RowCursor& cursor) {
          std::vector<ColumnBatch>& own = batches[chunk.index];
          own.reserve(writers.size());
          const Range range = {chunk.first_row, chunk.first_row + chunk.rows};
          for (const ColumnWriter& writer : writers) own.emplace_back(writer.state().column, range);
          for (std::size_t row = 0; row < chunk.rows; ++row) {
            cursor.expect_row();
            cursor.read_fields(positions, [&](std::size_t slot, Field field) {
              convert_cell(field, row, writers[slot], missing_, own[slot]);
            });
          }
        },
        [&](Range wave) {
          for_each_writer([&](std::size_t slot) {
            for (std::size_t at = wave.begin; at < wave.end; ++at)
              writers[slot].add(batches[at][slot]);
          });
          for (std::size_t at = wave.begin; at < wave.end; ++at)
            batches[at] = std::vector<ColumnBatch>();
        });
    for_each_writer([&](std::size_t slot) { writers[slot].finish(); });
  }

  void review_table(Table& table) override {
    const auto warn = [&](const char* code, const Occurrences& seen, std::string_view message) {
      if (seen.count == 0) return;
      const std::string others =
          seen.count == 1 ? "" : tr(" and {}", count_of(seen.count - 1, "later line"));
      table.warnings.push_back(
          {code, tr("{} line {}{}: {}", table.name, seen.line, others, message)});
    };
    warn("comment_skipped", issues_.comments,
         tr("skipped as a comment, since it starts with # and does not fit the table. To skip all "
            "such lines quietly, give --comment '#'."));
    warn("repeated_header", issues_.repeated_headers,
         structure_.body.keep_header_copies
             ? tr("a copy of the header, as when files are joined. It gets a prediction too, so "
                  "that "
                  "the rows line up, but that one means nothing.")
             : tr("skipped as a copy of the header, as when files are joined."));
    warn("stray_quote", issues_.stray_quotes,
         tr("a double quote within a value was kept as it is. If it is meant to enclose the value, "
            "put it at both ends and write any quote within twice."));
    if (issues_.trailing_separators.count < table.rows) {
      warn("extra_separators", issues_.trailing_separators,
           tr("empty fields after the last column were dropped. If a value contains the delimiter, "
              "put it in double quotes."));
    }
    const std::vector<Warning> first = source_->warnings();
    table.warnings.insert(table.warnings.begin(), first.begin(), first.end());
  }

  std::unique_ptr<Source> source_;
  Structure structure_;
  std::optional<ChunkIndex> index_;
  RowIssues issues_;
};

}  // namespace

std::unique_ptr<Reader> open_csv(std::unique_ptr<Source> source, const ReadContext& context) {
  return std::make_unique<CsvReader>(std::move(source), context);
}

}  // namespace sprat::table
