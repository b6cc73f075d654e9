// The registry of the formats that are written, and their writers.
#include "table/writer.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "table/formats/converter.h"
#include "table/formats/text_builder.h"
#include "table/parts.h"
#include "table/spelling.h"
#include "table/value_type.h"
#include "table/writers/packed_file.h"

namespace sprat::table {
namespace {

struct OutputFormat {
  std::string_view ending;
  std::string_view name;  ///< As converter.py knows it.
  std::string_view title;
  const PythonLibrary* library = nullptr;
  char delimiter = ',';
};

constexpr auto output_formats = std::to_array<OutputFormat>({
    {".parquet", "parquet", "Parquet", &pyarrow},
    {".parq", "parquet", "Parquet", &pyarrow},
    {".pq", "parquet", "Parquet", &pyarrow},
    {".arrow", "arrow", "Arrow", &pyarrow},
    {".feather", "arrow", "Arrow", &pyarrow},
    {".ipc", "arrow", "Arrow", &pyarrow},
    {".arrows", "arrow_stream", "Arrow", &pyarrow},
    {".xlsx", "excel", "Excel", &xlsxwriter},
    {.ending = ".tsv", .name = "csv", .delimiter = '\t'},
    {.ending = ".tab", .name = "csv", .delimiter = '\t'},
    {.ending = ".psv", .name = "csv", .delimiter = '|'},
    {".jsonl", "jsonl"},
    {".ndjson", "jsonl"},
    {".json", "jsonl"},
});

OutputFormat output_format_of(const std::string& path) {
  const std::string ending = endings_of(path).first;
  if (is_among(ending, {".xls", ".xlsb", ".xlsm", ".ods"})) {
    fail_usage(tr("{}: sprat does not write {} files.", printable(path), ending),
               tr("End the name in .xlsx."));
  }
  const auto* found = std::ranges::find(output_formats, ending, &OutputFormat::ending);
  return found == output_formats.end() ? OutputFormat{.name = "csv"} : *found;
}

/// Spells each row as a line of text.
class LineWriter : public Writer {
 public:
  void add(std::optional<std::string_view> cell) final {
    if (column_ > 0) line_ += delimiter_;
    append(column_, cell, line_);
    if (++column_ < columns_.size()) return;
    end_line(line_);
    line_.clear();
    column_ = 0;
  }
  void commit() override { file_.commit(); }

 protected:
  LineWriter(const std::string& path, std::vector<Heading> columns, char delimiter = ',')
      : file_(path), columns_(std::move(columns)), delimiter_(delimiter) {}

  virtual void append(std::size_t /*column*/, std::optional<std::string_view> cell,
                      std::string& line) {
    append_field(cell, line, delimiter_);
  }
  virtual void end_line(std::string& line) = 0;

  PackedFile file_;
  std::vector<Heading> columns_;

 private:
  char delimiter_;
  std::string line_;
  std::size_t column_ = 0;
};

class CsvWriter final : public LineWriter {
 public:
  CsvWriter(const std::string& path, std::vector<Heading> columns, char delimiter)
      : LineWriter(path, std::move(columns), delimiter) {}

 private:
  // Readers skip a blank line.
  void end_line(std::string& line) override { file_.write(line += line.empty() ? "\"\"\n" : "\n"); }
};

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class JsonLinesWriter final : public LineWriter {
 public:
  JsonLinesWriter(const std::string& path, std::vector<Heading> columns)
      : LineWriter(path, std::move(columns)) {
    for (const Heading& column : columns_)
      keys_.push_back((keys_.empty() ? "{" : "") + json_string(column.name) + ':');
  }

 private:
  void append(std::size_t column, std::optional<std::string_view> cell,
              std::string& line) override {
    line += keys_[column];
    line += as_json_value(cell, columns_[column].type);
  }
  void end_line(std::string& line) override { file_.write(line += "}\n"); }

  std::vector<std::string> keys_;
};

/// Hands converter.py the rows as CSV, a row group at a time.
class ConvertedWriter final : public LineWriter {
 public:
  ConvertedWriter(const std::string& path, std::vector<Heading> columns, const OutputFormat& format)
      : LineWriter(path, std::move(columns)),
        name_(printable(path)),
        format_(format),
        converter_(*format.library, name_, format.title, {}) {
    nlohmann::json request = {{"format", format.name}};
    for (const Heading& column : columns_) {
      request["names"].push_back(column.name);
      request["types"].push_back(column.type);
    }
    if (format.name == "excel") {
      require_room(columns_.size(), sheet_columns, count_of(sheet_columns, "column"));
      request["folder"] = system::path_text(scratch_.emplace().path());
    }
    ask("create", request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  void commit() override {
    if (!pending_.empty()) ask("add", pending_);
    ask("close", "");
    file_.commit();
  }

 private:
  static constexpr std::size_t sheet_rows = 1'048'575;  // Below the header.
  static constexpr std::size_t sheet_columns = 16'384;

  void end_line(std::string& line) override {
    if (++rows_ > sheet_rows && format_.name == "excel")
      require_room(rows_, sheet_rows, count_of(sheet_rows, "row"));
    pending_.append(line) += '\n';
    if (pending_.size() < 4 * piece_size) return;
    ask("add", pending_);
    pending_.clear();
  }

  void require_room(std::size_t count, std::size_t most, const std::string& limit) const {
    if (count > most)
      fail(tr("{}: an Excel sheet holds only {}.", name_, limit), tr("Write CSV or Parquet."));
  }

  void ask(std::string_view verb, std::string_view body) {
    const Converter::Message answer =
        converter_.ask(verb, body, {}, [&](std::string_view bytes) { file_.write(bytes); });
    if (answer.verb == "done") return;
    if (answer.verb != "long_cell")
      fail(tr("{}: it cannot be written as {}: {}", name_, format_.title, printable(answer.body)));
    std::size_t row = 0;
    std::size_t column = 0;
    std::istringstream(answer.body) >> row >> column;
    fail(
        tr("{} row {}: the text in column {} has more than the 32,767 characters of an Excel cell.",
           name_, row, quote(columns_.at(column).name)),
        tr("Write CSV or Parquet."));
  }

  std::string name_;
  OutputFormat format_;
  std::optional<system::PrivateFolder> scratch_;
  Converter converter_;
  std::string pending_;
  std::size_t rows_ = 0;
};

}  // namespace

std::string as_json_value(std::optional<std::string_view> cell, std::string_view type) {
  if (!cell) return "null";
  if (type == "bool") return lower_case(*cell);
  // JSON has no infinity and no NaN.
  if (is_number_type(type)) return std::string(is_digit(cell->back()) ? *cell : "null");
  return type == "json" && nlohmann::json::accept(*cell) ? std::string(*cell) : json_string(*cell);
}

std::unique_ptr<Writer> create_writer(const std::string& path, std::vector<Heading> columns) {
  const OutputFormat format = output_format_of(path);
  if (format.library != nullptr)
    return std::make_unique<ConvertedWriter>(path, std::move(columns), format);
  if (format.name == "jsonl") return std::make_unique<JsonLinesWriter>(path, std::move(columns));
  auto writer = std::make_unique<CsvWriter>(path, columns, format.delimiter);
  for (const Heading& column : columns) writer->add(column.name);
  return writer;
}

bool is_written_as_csv(const std::string& path) { return output_format_of(path).name == "csv"; }

void check_output_format(const std::string& path) {
  const OutputFormat format = output_format_of(path);
  if (format.library == nullptr) return;
  const Converter trial(*format.library, printable(path), format.title, {});
}

}  // namespace sprat::table
