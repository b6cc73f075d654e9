// A column while it is being read.
#pragma once

#include <cstddef>
#include <forward_list>
#include <optional>
#include <string>

#include "table/cells/column_stats.h"
#include "table/reader.h"
#include "table/table.h"

namespace sprat::table {

/// How its cells are read, besides what its format says.
struct ColumnPlan {
  bool booleans = false;  ///< True and false count as 1 and 0.
  /// The decimal marks with which 1.234 and 1,234 are read. They differ only for a model.
  char point_mark = '.';
  char comma_mark = '.';
  // For a model: a cell that its format does not fit is read in the one way that it can be.
  bool either_mark = false;
  bool either_order = false;

  std::size_t other_units = 0;  ///< Cells that count as numbers, but do not convert.
  bool decimal_guessed = false;
  bool decimal_shown = false;  ///< By an option, or the column's own cells.
  bool decimal_open = false;   ///< Nor have other columns shown it.
  bool order_guessed = false;
  bool order_given = false;  ///< By an option or a model.
  bool century_guessed = false;
  bool word_guessed = false;  ///< The format's `kept_word`.
};

struct ColumnState {
  std::size_t position = 0;
  Column& column;
  Rules rules;
  ColumnRequest request;
  ColumnStats stats;
  std::forward_list<std::string> examples;  ///< For those of `stats` that the source does not hold.
  ColumnPlan plan;
  Strays strays;
  std::optional<ColumnKind> revised_as;
  bool declared_text = false;      ///< It is read as categories, and then called text.
  bool has_decimal_point = false;  ///< Its text was made from numbers, whatever the locale.

  // What the scan has stored already.
  bool typed = false;  ///< Numbers or dates that the format holds as such. Nothing is parsed.
  std::optional<char> floats_with;  ///< Its numbers as float32, read with this decimal mark.
  bool has_codes = false;           ///< Its cells as categories.

  /// Whether a model's format decides, so that no cell's value depends on another row.
  bool is_fixed() const { return request.format && rules.fixed_formats(); }
};

}  // namespace sprat::table
