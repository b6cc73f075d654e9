#include "train/prepare/measurements.h"

#include <algorithm>
#include <unordered_set>

namespace sprat::training {
namespace {

constexpr std::size_t most_measurements = 8;
constexpr std::size_t most_rows_sampled = 4096;
constexpr std::size_t most_rows_paired = 65536;
constexpr std::size_t least_different_rows = 12;

/// In a sample of the rows, and no further than `enough`.
std::size_t count_values(const Dataset& data, Range cells, std::size_t enough) {
  const std::size_t sampled = std::min(data.rows(), most_rows_sampled);
  std::unordered_set<std::uint64_t> values;
  for (std::size_t at = 0; at < sampled && values.size() < enough; ++at)
    values.insert(hash_cells(data.row(sampled_row(data, sampled, at)), cells));
  return values.size();
}

std::optional<std::size_t> only_difference(const float* first, const float* second,
                                           std::span<const ColumnCells> columns) {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (hash_cells(first, columns[at].cells) == hash_cells(second, columns[at].cells)) continue;
    if (found) return std::nullopt;
    found = at;
  }
  return found;
}

}  // namespace

std::vector<ColumnCells> find_measurements(const Dataset& data,
                                           std::span<const ColumnCells> columns) {
  const std::size_t different = count_values(data, {0, data.inputs()}, 2 * most_levels_of_number);
  if (different < least_different_rows) return {};
  const std::size_t most = std::min(
      std::clamp<std::size_t>(data.rows() / 10, 20, most_levels_of_number), different * 3 / 4);
  std::vector<ColumnCells> found;
  for (const ColumnCells& column : columns) {
    if (column.source->kind != ColumnKind::category &&
        count_values(data, column.cells, most + 1) > most)
      found.push_back(column);
    if (found.size() == most_measurements) break;
  }
  return found;
}

std::optional<ColumnCells> find_stamp(const Dataset& data, std::span<const ColumnCells> columns,
                                      std::span<const ColumnCells> measurements) {
  if (measurements.size() < least_telling_measurements) return std::nullopt;
  // A sample by hash keeps a row with its copies.
  const std::size_t one_in = data.rows() / most_rows_paired + 1;
  std::vector<std::size_t> pairs(columns.size());
  // The stamp may be among the measurements, but not in both halves of them.
  for (const std::size_t half : {0, 1}) {
    HashedRows rows;
    for (RowIndex row = 0; row < data.rows(); ++row) {
      std::uint64_t hash = hash_target(data, row);
      for (std::size_t at = half; at < measurements.size(); at += 2)
        hash = hash_cells(data.row(row), measurements[at].cells, hash);
      if (hash % one_in == 0) rows.emplace_back(hash, row);
    }
    for_each_run(std::move(rows), [&](auto run) {
      for (std::size_t at = 1; at < run.size(); ++at) {
        const float* last = data.row(run[at - 1].second);
        if (const auto column = only_difference(last, data.row(run[at].second), columns))
          ++pairs[*column];
      }
    });
  }
  const auto most = std::ranges::max_element(pairs);
  if (*most < std::max<std::size_t>(16, data.rows() / one_in / 50)) return std::nullopt;
  return columns[most - pairs.begin()];
}

}  // namespace sprat::training
