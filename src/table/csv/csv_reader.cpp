// From delimited text to typed columns.
#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"
#include "table/cells/cell_parser.h"
#include "table/csv/scan.h"
#include "table/csv/text_table.h"
#include "table/value_type.h"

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

class CsvReader final : public BatchReader {
 public:
  CsvReader(TextTable text, const ReadContext& context)
      : BatchReader(context), text_(std::move(text)) {
    name_ = text_.source->name();
    layout_ = text_.layout;
  }

  RawColumns raw(std::span<const std::size_t> columns) const override {
    RawColumns result;
    for (const std::size_t column : columns) result.types.push_back(text_.types[column].name);
    result.next = [this, rows = std::make_shared<RawRows>(text_),
                   wanted = std::vector(columns.begin(), columns.end())](RawColumns::Row cells) {
      if (!rows->next()) fail(tr("{}: the file changed while it was being read.", name_));
      for (std::size_t at = 0; at < wanted.size(); ++at) cells[at] = rows->cell(wanted[at]);
    };
    return result;
  }

  TextRows preview(std::size_t rows) const override {
    // In a single column, a blank line is an empty cell.
    Body body = text_.structure.body;
    if (body.width == 1) {
      body.text = text_.structure.below_header;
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
    if (!index_) index_.emplace(*text_.source, text_.structure.body, context_.chunk_size);
    return *index_;
  }

  std::size_t rows() override { return index().rows(); }
  double most_text_bytes() override {
    return static_cast<double>(text_.structure.body.text.size());
  }

  void scan(std::span<ColumnState> columns, Table& table) override {
    table.origins = text_.structure.body.origins;
    table.columns[0].unnamed_index = text_.structure.unnamed_index;
    table.lines = index().lines();
    States numeric;
    for (ColumnState& state : columns) {
      ColumnRequest& request = state.request;
      const StoredType& type = text_.types[state.position];
      state.has_decimal_point = is_number_type(type.name) || type.name == "percent";
      if (type.categorical && !request.kind) request.kind = ColumnKind::category;
      if (request.skip || request.kind.value_or(ColumnKind::number) != ColumnKind::number) continue;
      numeric.emplace_back(&state)->floats_with = text_.structure.likely_decimal;
    }
    allocate(numeric, false);
    issues_ = scan_rows(index(), columns, {text_.structure.likely_decimal, missing_, rules_});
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
    const std::vector<Warning> first = text_.warnings(issues_, table.rows);
    table.warnings.insert(table.warnings.begin(), first.begin(), first.end());
  }

  TextTable text_;
  std::optional<ChunkIndex> index_;
  RowIssues issues_;
};

}  // namespace

std::unique_ptr<Reader> open_text_table(TextTable table, const ReadContext& context) {
  return std::make_unique<CsvReader>(std::move(table), context);
}

}  // namespace sprat::table
