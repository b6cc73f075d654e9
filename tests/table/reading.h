// Reading a table from a string, and looking at the result.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/scratch.h"
#include "table/reader.h"

namespace sprat::test {

using testing::HasSubstr;

using Strings = std::vector<std::string>;
/// With `none` for a missing value.
using Numbers = std::vector<std::optional<double>>;
inline constexpr std::nullopt_t none = std::nullopt;

struct Reading {
  table::Layout layout;
  table::Table table;

  const table::Column& operator[](std::size_t column) const { return table.columns.at(column); }

  Numbers numbers(std::size_t column) const {
    Numbers result;
    for (std::size_t row = 0; row < table.rows && !(*this)[column].is_coded(); ++row) {
      const double value = (*this)[column].number(row);
      result.push_back(std::isnan(value) ? none : std::optional(value));
    }
    return result;
  }

  /// With "" for a missing value.
  Strings labels(std::size_t column) const {
    Strings result;
    for (const std::int32_t code : (*this)[column].codes) {
      result.push_back(code == table::missing_code ? "" : (*this)[column].levels.at(code));
    }
    return result;
  }

  Strings codes() const {
    Strings result;
    for (const Warning& warning : table.warnings) result.push_back(warning.code);
    return result;
  }

  /// The message of the only warning, which must have `code`.
  std::string warning(const std::string& code) const {
    EXPECT_EQ(codes(), Strings{code});
    return table.warnings.empty() ? "" : table.warnings[0].message;
  }
};

inline Reading read(std::string_view bytes, const ReadOptions& options = {},
                    const table::LayoutHints* hints = nullptr,
                    const std::vector<table::ColumnRequest>& requests = {}) {
  ThreadPool pool(1);
  const auto reader = table::Data("t.csv", bytes).open(options, pool, hints);
  return {reader->layout(), reader->read(requests)};
}

inline std::string read_error(std::string_view bytes, const ReadOptions& options = {}) {
  return error_from([&] { read(bytes, options); });
}

/// `line(0)` to `line(count - 1)`, each with a line end.
template <typename Line>
std::string lines(int count, const Line& line) {
  std::string text;
  for (int index = 0; index < count; ++index) text.append(line(index)).append("\n");
  return text;
}

/// `cell(0)` to `cell(count - 1)`.
template <typename Cell>
Strings cells_of(int count, const Cell& cell) {
  Strings cells;
  cells.reserve(count);
  for (int index = 0; index < count; ++index) cells.emplace_back(cell(index));
  return cells;
}

/// Reads `cells` as the first column of a table, under the name `name`.
inline Reading read_cells(const Strings& cells, const ReadOptions& options = {},
                          const std::string& name = "x") {
  std::string text = name + "\tother\n";
  for (const std::string& cell : cells) text += cell + "\t1\n";
  return read(text, options);
}

}  // namespace sprat::test
