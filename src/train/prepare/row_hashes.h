// Hashes of encoded rows: to find equal cells, and to draw samples.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/random.h"
#include "features/encoding.h"
#include "model/dataset.h"

namespace sprat::training {

/// A column's place in an encoded row. A date's parts, or a category's indicators, are one value.
struct ColumnCells {
  const features::SourceColumn* source = nullptr;
  Range cells;
};

inline std::vector<ColumnCells> cells_by_column(const features::Encoding& encoding) {
  std::vector<ColumnCells> columns;
  for (std::size_t at = 0; at < encoding.inputs.size(); ++at) {
    const features::SourceColumn* source = &encoding.columns[encoding.inputs[at].column];
    if (columns.empty() || columns.back().source != source) columns.push_back({source, {at, at}});
    ++columns.back().cells.end;
  }
  std::size_t at = encoding.inputs.size();
  for (const features::NGrams& text : encoding.texts) {
    const features::SourceColumn& source = encoding.columns[text.column];
    if (source.kind == ColumnKind::text) columns.push_back({&source, {at, at + text.slots}});
    at += text.slots;
  }
  return columns;
}

/// Goes on from `hash`.
inline std::uint64_t hash_cells(const float* row, Range cells, std::uint64_t hash = 0) {
  for (std::size_t at = cells.begin; at < cells.end; ++at)  // Adding 0 turns -0 into 0.
    hash = scramble(hash + golden_gamma + std::bit_cast<std::uint32_t>(row[at] + 0.0F));
  return hash;
}

inline std::uint64_t hash_target(const Dataset& data, std::size_t row) {
  return hash_cells(data.row(row), {data.inputs(), data.inputs() + 1});
}

/// Row `at` of a sample of `count` rows: all of them in order, or else draws by a hash.
inline std::size_t sampled_row(const Dataset& data, std::size_t count, std::size_t at) {
  return count == data.rows() ? at : scramble(at) % data.rows();
}

using HashedRows = std::vector<std::pair<std::uint64_t, RowIndex>>;

/// Calls `visit` with each run of rows that have one hash. The rows of a run rise.
void for_each_run(HashedRows rows, const auto& visit) {
  std::ranges::sort(rows);
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    while (end < rows.size() && rows[end].first == rows[first].first) ++end;
    visit(std::span(rows).subspan(first, end - first));
  }
}

}  // namespace sprat::training
