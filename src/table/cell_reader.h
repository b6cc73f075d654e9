// One cell on its own, for a model that is given a row at a time.
#pragma once

#include <optional>
#include <string_view>

#include "table/table.h"
#include "table/values.h"

namespace sprat::table {

/// `text` is trimmed.
inline bool is_missing(std::string_view text, const MissingValues& missing,
                       const CellFormat& format) {
  return missing.contains(text) && (text.empty() || text != format.kept_word);
}

/// A plain number or a date that starts with yyyy-mm-dd, as a table of that format would read it
/// with no warning. Nothing for any other text. It allocates nothing.
std::optional<double> read_plain_cell(std::string_view text, ColumnKind kind,
                                      const CellFormat& format, Rules rules);

}  // namespace sprat::table
