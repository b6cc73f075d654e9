// Parquet, Arrow IPC and workbooks, which converter.py reads.
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.h"
#include "table/formats/formats.h"
#include "table/formats/text_builder.h"
#include "table/spelling.h"
#include "table/value_type.h"

namespace sprat::table {
namespace {

/// Adds the rows to `builder`, and returns the rest of what the script found.
nlohmann::json convert_file(const Source& source, Opening& opening, const PythonLibrary& library,
                            std::string_view verb, std::string_view format, TextBuilder& builder) {
  const std::string& name = source.name();
  const ReadContext& context = opening.context;
  const auto poll = [&context] { context.budget.poll(); };
  Converter& converter =
      opening.converters.try_emplace(library.module, library, name, format, poll).first->second;
  // A batch is held as values, as text and on its way here.
  const double batch_bytes = context.budget.cap(4 << 20, part::chunks / 8);
  nlohmann::json request = {{"size", source.bytes().view().size()},
                            {"names_only", opening.names_only},
                            {"batch_bytes", static_cast<std::size_t>(batch_bytes)}};
  if (context.options.sheet) request["sheet"] = printable(*context.options.sheet);

  builder.start_file(name, false);
  const Converter::Message answer = converter.ask(
      verb, request.dump(), source.bytes(), [&](std::string_view text) { builder.add_text(text); });
  if (answer.verb == "done") return nlohmann::json::parse(answer.body);
  if (answer.verb == "locked")
    fail(tr("{}: the workbook has a password.", name), tr("Save a copy without one."));
  if (answer.verb == "empty") fail(tr("{}: the sheet is empty.", name));
  if (answer.verb == "no_sheet") {
    const std::vector<std::string> sheets = nlohmann::json::parse(answer.body);
    fail(tr("{}: there is no sheet {}.", name, quote(context.options.sheet.value_or(""))),
         tr("The sheets are {}.", quote_list(sheets, 20)));
  }
  fail(tr("{}: it cannot be read as {}: {}", name, format, printable(answer.body)),
       tr("It may be damaged or cut short. Copy or export it again."));
}

TextTable open_columnar(std::unique_ptr<Source> source, Opening& opening, std::string_view verb,
                        std::string_view format) {
  TextBuilder builder(*source, opening.context);
  std::vector<std::string> names;
  std::vector<StoredType> types;
  for (const auto& column : convert_file(*source, opening, pyarrow, verb, format, builder)) {
    names.push_back(column.at("name"));
    types.push_back({column.at("type"), column.at("categorical")});
  }
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  TextTable table = std::move(builder).finish(std::move(source), names, types, order);
  table.layout.format = verb;
  skip_totals(*table.source, table.structure, opening.context.options, opening.context.hints);
  warn_of_lists(table);
  return table;
}

/// A zip archive names its members at its start and at its end.
bool names_workbook_member(std::string_view zip) {
  constexpr std::size_t reach = std::size_t{1} << 16;
  const auto has = [&](std::string_view name) {
    return zip.substr(0, reach).find(name) != std::string_view::npos ||
           zip.find(name, zip.size() - std::min(reach, zip.size())) != std::string_view::npos;
  };
  return has("xl/workbook.") || has("xl/worksheets/") || has("opendocument.spreadsheet");
}

}  // namespace

TextTable open_parquet(std::unique_ptr<Source> source, Opening& opening) {
  return open_columnar(std::move(source), opening, "parquet", "Parquet");
}

TextTable open_arrow(std::unique_ptr<Source> source, Opening& opening) {
  return open_columnar(std::move(source), opening, "arrow", "Arrow");
}

TextTable open_workbook(std::unique_ptr<Source> source, Opening& opening) {
  const std::string name = source->name();
  if (const std::string_view bytes = source->bytes().view();
      bytes.starts_with("PK") && !names_workbook_member(bytes)) {
    fail(tr("{}: this is a zip archive that is not an Excel workbook, or is one cut short.", name),
         tr("Unpack the archive, or copy the workbook again."));
  }
  TextBuilder builder(*source, opening.context);
  const nlohmann::json found = convert_file(*source, opening, calamine, "excel", "Excel", builder);
  TextTable table = std::move(builder).finish_sheet(std::move(source));
  table.layout.format = "excel";
  table.layout.sheet = found.at("sheet");
  table.layout.sheet_count = found.at("sheet_count");

  // Titles and names are no part of a column's type.
  const Body& body = table.structure.body;
  const std::size_t first_row = body.origins->numbers.line(body.first_line);
  const nlohmann::json& last_rows = found.at("last_rows");
  for (std::size_t column = 0; column < std::min(table.types.size(), last_rows.size()); ++column) {
    std::string& type = table.types[column].name = "null";
    for (const auto& seen : last_rows[column].items()) {
      if (seen.value().get<std::size_t>() >= first_row) type = common_type(type, seen.key());
    }
  }
  if (const std::vector<std::string> others = found.at("others"); !others.empty()) {
    table.structure.warnings.push_back(
        {"sheet_guessed", tr("{}: the sheet {} was read, and not {}. To choose, give --sheet.",
                             name, quote(table.layout.sheet), quote_list(others))});
  }
  if (const std::string fault = found.at("formats_fault"); !fault.empty()) {
    table.structure.warnings.push_back(
        {"percents_unknown",
         tr("{}: openpyxl is needed to tell which cells are percents, and it failed: {}. A cell "
            "shown as 80% may be read as 0.8. Run `pip install openpyxl`, or save the sheet as "
            "CSV.",
            name, printable(fault))});
  }
  return table;
}

void warn_of_lists(TextTable& table) {
  std::vector<std::string> names;
  for (std::size_t column = 0; column < table.types.size(); ++column) {
    if (table.types[column].name == "json") names.push_back(table.layout.names[column]);
  }
  if (names.empty()) return;
  table.structure.warnings.push_back(
      {"lists_as_text", tr("{}: the lists in {} are read as text. To learn from their items, give "
                           "each a column.",
                           table.source->name(), quote_list(names))});
}

}  // namespace sprat::table
