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

  // Rows and columns.
};

}  // namespace sprat::table
