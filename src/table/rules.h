// What differs between the versions of the reading rules. A model learnt from its own release's
// reading of a table, right or wrong, so it goes on reading that way.
#pragma once

#include "sprat/read_options.h"

namespace sprat::table {

/// A switch for each change. Code asks for a switch, never for the number.
struct Rules {
  int version = latest_reading_rules;

  // Cells.

  /// A model's formats decide how each cell is read. Before, they only settled what the other rows
  /// left open.
  bool fixed_formats() const { return version >= 2; }
  /// A number may have a bound, a unit or a currency's code, and a date more spellings. A telephone
  /// number and a code such as 32E0134 are no quantities.
  bool reads_annotations() const { return version >= 2; }
  /// A time keeps to its own clock. Before, one with an offset was converted to UTC.
  bool keeps_local_time() const { return version >= 2; }
  /// A column's values and name can overturn what its cells say one by one: see `revise`. Codes
  /// keep their spelling as labels and groups.
  bool revises_columns() const { return version >= 2; }
  /// The Latin code pages are told apart. Before, all were taken for Windows-1252, and a
  /// little Big5 for GB18030.
  bool tells_code_pages() const { return version >= 2; }

  // Rows and columns.

  /// A row is a total if its numbers are. Before, it was the last row, under a word such as
  /// "Total".
  bool checks_totals() const { return version >= 2; }
  /// A model's schema decides the layout of a file to predict, and no line below its header is
  /// skipped. In any file, a row of placeholders is neither names nor units.
  bool keeps_doubtful_rows() const { return version >= 2; }
  /// A category is known in a spreadsheet's spellings. Before, only 1, 1.0 and TRUE were one.
  bool matches_respellings() const { return version >= 2; }
  /// A model stores no level that one row holds, and rounds such a number.
  bool hides_single_values() const { return version >= 2; }
  /// Rows without a target or a weight have no say in labels, task or columns.
  bool heeds_only_used_rows() const { return version >= 2; }
  /// Names can make a column the target, and a count a quantity. A counter that matters is an
  /// input, and so are a few frequent values among single ones.
  bool looks_closer_at_columns() const { return version >= 2; }

  /// Text is an input. The rows are surveyed for inputs to screen out and for crosses to add.
  bool surveys_inputs() const { return version >= 3; }
  /// A regression's loss suits its target, and its trends go on past the training rows.
  bool fits_regression_closely() const { return version >= 3; }

  // Splits.

  /// Copies of a row stay on one side, and a network's start does not know the other side.
  bool guards_splits() const { return version >= 2; }
  /// However few the members, each holds out a tenth. Before, it was up to a fifth.
  bool holds_out_less() const { return version >= 3; }
};

}  // namespace sprat::table
