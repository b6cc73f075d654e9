// Finds a model's columns in another file.
#pragma once

#include <vector>

#include "features/encode.h"
#include "features/target.h"
#include "table/reader.h"

namespace sprat::features {

table::LayoutHints layout_hints(const Encoding& encoding, const Target& target);

/// By name where both files have a header, otherwise by position. A used column that is absent is
/// an error, and so is an absent target if `needs_target`.
ColumnPlaces match_columns(const Encoding& encoding, const Target& target, bool needs_target,
                           const table::Reader& reader, std::vector<Warning>& warnings);

/// Reads each needed column as training did, and skips the others.
std::vector<table::ColumnRequest> column_requests(const Encoding& encoding, const Target& target,
                                                  bool needs_target, const ColumnPlaces& places,
                                                  const table::Layout& layout);

}  // namespace sprat::features
