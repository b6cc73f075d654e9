// Columns with so many values that rows which agree in several are about one and the same thing.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "train/prepare/row_hashes.h"

namespace sprat::training {

/// A number with more values than this is a measurement, and not a choice among levels.
constexpr std::size_t most_levels_of_number = 100;
/// Fewer, such as a latitude and a longitude, may only name a place that new rows will have too.
constexpr std::size_t least_telling_measurements = 3;

/// The first few among `columns`. In a small table fewer values are enough.
std::vector<ColumnCells> find_measurements(const Dataset& data,
                                           std::span<const ColumnCells> columns);

/// A column, such as the time of an export, in which alone many rows differ from another row that
/// has their measurements and their target.
std::optional<ColumnCells> find_stamp(const Dataset& data, std::span<const ColumnCells> columns,
                                      std::span<const ColumnCells> measurements);

}  // namespace sprat::training
