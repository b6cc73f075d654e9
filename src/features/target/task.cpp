#include "features/target.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "base/language.h"
#include "table/naming.h"
#include "table/table.h"

namespace sprat::features {
namespace {

/// Whole numbers with at most this many values are taken for classes.
constexpr std::size_t most_inferred_classes = 10;

using Histogram = std::map<double, double>;

/// Counts of events start at 0, have one peak, and thin out to a last value that few rows reach.
/// Codes of classes have no such order, and a rating's top is common or its bottom is not 0.
bool is_shaped_like_counts(const Histogram& rows_with, double rows) {
  // The keys are whole and rise, so these are 0, 1, 2 and 3.
  if (rows_with.size() < 4 || rows_with.begin()->first != 0 ||
      std::next(rows_with.begin(), 3)->first != 3)
    return false;
  const auto peak = std::ranges::max_element(rows_with, {}, &Histogram::value_type::second);
  for (auto left = rows_with.begin(), right = std::next(left); right != rows_with.end();
       left = right++) {
    const double rise = right->second - left->second;
    const double chance = 2.5 * std::sqrt(right->second + left->second);
    if ((right->first <= peak->first ? -rise : rise) > chance) return false;
  }
  const double last = rows_with.rbegin()->second;
  // Four values show little of a shape, so their end must be steep.
  if (rows_with.size() == 4 && 2 * last > rows_with.at(2)) return false;
  return last <= 0.03 * rows && 10 * last <= peak->second;
}

}  // namespace

std::pair<Task, std::string> infer_task(const table::Column& column, const RowSet& rows,
                                        bool finds_counts) {
  if (column.kind != ColumnKind::number)
    return {Task::classification, tr("not all its values are numbers")};
  Histogram rows_with;
  double present = 0;
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (cells.is_missing(row)) continue;
    ++present;
    ++rows_with[cells.number(row)];
    if (rows_with.size() > most_inferred_classes) {
      return {Task::regression, tr("it has more than {} different numbers", most_inferred_classes)};
    }
  }
  if (rows_with.size() <= 2) return {Task::classification, tr("it has two values")};
  if (std::ranges::any_of(rows_with,
                          [](const auto& entry) { return entry.first != std::floor(entry.first); }))
    return {Task::regression, tr("it has fractions")};
  if (present < 2 * static_cast<double>(rows_with.size()))
    return {Task::regression, tr("its numbers hardly repeat")};
  if (finds_counts && !table::names_classes(column.name)) {
    if (table::names_count(column.name) && rows_with.begin()->first >= 0)
      return {Task::regression, tr("it is named like a count")};
    if (is_shaped_like_counts(rows_with, present))
      return {Task::regression, tr("its numbers start at 0 and thin out, as counts do")};
  }
  return {Task::classification, tr("it has only {} whole numbers", rows_with.size())};
}

}  // namespace sprat::features
