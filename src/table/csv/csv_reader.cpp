// From delimited text to typed columns.
#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"
#include "table/csv/column_pass.h"
#include "table/csv/text_table.h"
#include "table/value_type.h"

namespace sprat::table {
namespace {

/// For each column, whether most of its first few values are words. A wrong guess costs only time.
std::vector<bool> guess_words(const Body& body, const CellCounter& counter) {
  constexpr std::size_t most_rows = 64;
  constexpr std::size_t enough = 5;
  struct Votes {
    std::size_t present = 0;
    std::size_t words = 0;
  };
  std::vector<Votes> votes(body.width);
  RowCursor cursor(body, body.text, body.first_line);
  for (std::size_t row = 0; row < most_rows && cursor.next_row(); ++row) {
    cursor.read_row([&](std::size_t column, Tokenizer& tokenizer) {
      const std::string_view text = trim_cell(tokenizer.field().text);
      if (votes[column].present == enough || counter.missing.contains(text)) return;
      ColumnStats stats;
      counter.add(stats, {row, text});
      ++votes[column].present;
      votes[column].words += stats.count(Form::word);
    });
  }
  std::vector<bool> words;
  words.reserve(votes.size());
  for (const Votes& own : votes) words.push_back(2 * own.words > own.present);
  return words;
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

  CellCounter counter() const { return {text_.structure.likely_decimal, missing_, rules_}; }

  std::size_t rows() override { return index().rows(); }
  double most_text_bytes() override {
    return static_cast<double>(text_.structure.body.text.size());
  }

  void scan(std::span<ColumnState> columns, Table& table) override {
    table.origins = text_.structure.body.origins;
    table.columns[0].unnamed_index = text_.structure.unnamed_index;
    table.lines = index().lines();
    const std::vector<bool> words = guess_words(index().body(), counter());
    std::vector<ColumnTask> tasks;
    States numeric;
    States coded;
    for (ColumnState& state : columns) {
      ColumnRequest& request = state.request;
      const StoredType& type = text_.types[state.position];
      state.has_decimal_point = is_number_type(type.name) || type.name == "percent";
      if (type.categorical && !request.kind) request.kind = ColumnKind::category;
      if (request.skip) continue;
      Column& column = state.column;
      column.kind =
          request.kind.value_or(words[state.position] ? ColumnKind::category : ColumnKind::number);
      if (column.kind == ColumnKind::number)
        numeric.emplace_back(&state)->floats_with = counter().decimal;
      if (column.is_coded()) coded.push_back(&state);
      tasks.push_back({.state = &state, .counts = !request.kind || !column.is_coded()});
    }
    allocate(numeric, false);
    std::vector<ColumnWriter> writers = make_writers(coded);
    for (auto writer = writers.begin(); ColumnTask & task : tasks) {
      if (!task.state->column.is_coded()) continue;
      task.writer = &*writer++;
      task.writer->give_up_when_full();
    }
    issues_ = pass_over_columns(index(), tasks, counter(), context_.pool);
  }

  void yield_batches(std::span<ColumnWriter> writers) override {
    std::vector<ColumnTask> tasks;
    for (ColumnWriter& writer : writers) tasks.push_back({&writer.state(), false, &writer});
    pass_over_columns(index(), tasks, counter(), context_.pool);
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
