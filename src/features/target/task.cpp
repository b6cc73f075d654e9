#include "features/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "table/table.h"

namespace sprat::features {
namespace {

/// Whole numbers with at most this many values are taken for classes.
constexpr std::size_t most_inferred_classes = 10;

}  // namespace

std::pair<Task, std::string> infer_task(const table::Column& column, std::size_t rows) {
  if (column.kind != ColumnKind::number)
    return {Task::classification, "not all its values are numbers"};
  std::set<double> distinct;
  table::Cells cells(column);
  for (std::size_t row = 0; row < rows && distinct.size() <= most_inferred_classes; ++row) {
    if (!cells.is_missing(row)) distinct.insert(cells.number(row));
  }
  if (distinct.size() <= 2) return {Task::classification, "it has two values"};
  if (distinct.size() > most_inferred_classes) {
    return {Task::regression,
            fmt::format("it has more than {} different numbers", most_inferred_classes)};
  }
  if (!std::ranges::all_of(distinct, [](double value) { return value == std::floor(value); })) {
    return {Task::regression, "it has fractions"};
  }
  if (rows - column.missing < 2 * distinct.size())
    return {Task::regression, "its numbers hardly repeat"};
  return {Task::classification, fmt::format("it has only {} whole numbers", distinct.size())};
}

}  // namespace sprat::features
