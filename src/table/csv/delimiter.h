// Choosing the delimiter.
#pragma once

#include <cstddef>
#include <string_view>

#include "sprat/read_options.h"
#include "table/csv/sample.h"
#include "table/reader.h"
#include "table/values.h"

namespace sprat::table {

/// The sample under the delimiter that explains `text` best. For a single column, that is one
/// that its lines do not contain.
Sample detect_delimiter(std::string_view text, std::size_t first_line, const ReadOptions& options,
                        const MissingValues& missing, const LayoutHints* hints);

/// Whether the lines of a one-column sample could also be two columns: "1,5".
bool could_be_two_columns(const Sample& sample);

}  // namespace sprat::table
