// Everything that reading a file gives, as text to compare. The fuzzer uses it too.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "table/profile.h"
#include "table/reader.h"
#include "table/table.h"

namespace sprat::test {

/// All that is decided or said of a table, without its levels and cells.
inline std::string describe_decisions(const table::Table& table) {
  std::string text;
  for (const table::Column& column : table.columns) {
    const table::ColumnProfile contents = table::profile(column, table.rows);
    text += fmt::format("\n{} {} {} {} {} {} {} {}", column.name, static_cast<int>(column.kind),
                        column.is_wide(), column.format.decimal, column.missing, contents.distinct,
                        contents.mean.value_or(0),
                        table::reason_to_ignore(column, table.rows).value_or(""));
  }
  for (std::size_t row = 0; row < table.rows; ++row)
    text += fmt::format(" {}", table.lines.line(row));
  for (const Warning& warning : table.warnings) text += "\n" + warning.message;
  return text;
}

inline std::string describe(const table::Table& table) {
  std::string text = describe_decisions(table);
  for (const table::Column& column : table.columns) {
    text += "\n";
    for (const std::string& level : column.levels) text += fmt::format(" <{}>", level);
    table::Cells cells(column, 7);
    for (std::size_t row = 0; row < table.rows; ++row)
      text += fmt::format(" {}", column.is_coded() ? cells.code(row) : cells.number(row));
  }
  return text;
}

inline std::string describe_reading(std::string_view bytes, const ReadOptions& options,
                                    const table::LayoutHints* hints, ThreadPool& pool,
                                    std::size_t chunk_size, const table::Budget& budget = {}) {
  try {
    return describe(
        table::Data("t.csv", bytes).open(options, pool, hints, budget, chunk_size)->read());
  } catch (const Error& error) {
    return fmt::format("{} {}", error.what(), error.hint());
  }
}

}  // namespace sprat::test
