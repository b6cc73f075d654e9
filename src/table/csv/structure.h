// Where in a file's text the table is: titles, header, body and footer.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sprat/error.h"
#include "sprat/read_options.h"
#include "table/csv/row_cursor.h"
#include "table/reader.h"
#include "table/source/source.h"

namespace sprat::table {

struct Structure {
  Body body;
  /// From the start of the body to the end of the file, blank lines and all.
  std::string_view below_header;
  bool has_header = false;
  bool has_captions = false;
  bool unnamed_index = false;
  std::size_t skipped_lines = 0;
  std::vector<std::string> names;
  char likely_decimal = '.';          ///< From the first rows. It affects only the speed.
  std::optional<char> shown_decimal;  ///< If those, or the options, leave no doubt.
  std::vector<Warning> warnings;
};

/// `text` is what `source` decoded.
Structure find_structure(const Source& source, std::string_view text, const ReadOptions& options,
                         const LayoutHints* hints, std::shared_ptr<const Origins> origins);

/// The last step of that: marks the rows that add up others, unless they are to be kept.
void skip_totals(const Source& source, Structure& structure, const ReadOptions& options,
                 const LayoutHints* hints);

}  // namespace sprat::table
