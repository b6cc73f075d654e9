// Finding the header among the first records, below any titles.
#pragma once

#include <cstddef>

#include "sprat/read_options.h"
#include "table/csv/sample.h"
#include "table/reader.h"

namespace sprat::table {

/// Indices are into the sample's records.
struct HeaderChoice {
  std::size_t width = 1;
  std::size_t first = 0;  ///< The header, or else the first row. Records above it are titles.
  std::size_t body = 0;   ///< The first row. Records between it and the header are units.
  const Record* names = nullptr;  ///< One cell short of `width` if R wrote it.
  bool sure = true;
};

/// `sample` has records. `commented` is the comment just above them, without its "#", if any.
HeaderChoice choose_header(const Sample& sample, const Record* commented,
                           const ReadOptions& options, const LayoutHints* hints);

}  // namespace sprat::table
