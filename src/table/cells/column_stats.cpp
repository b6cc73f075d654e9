#include "table/cells/column_stats.h"

#include <algorithm>
#include <limits>

namespace sprat::table {

std::size_t ColumnStats::count(Forms forms) const {
  std::size_t sum = 0;
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form))) sum += counts[form];
  }
  return sum;
}

Example ColumnStats::first(Forms forms) const {
  Example earliest{std::numeric_limits<std::size_t>::max()};
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form)) && counts[form] > 0 &&
        firsts[form].row < earliest.row)
      earliest = firsts[form];
  }
  return earliest;
}

void ColumnStats::add_unit(std::string_view unit, std::size_t cells) {
  if (unit == "%") {
    percents += cells;
  } else {
    add_currency(unit);
  }
}

void ColumnStats::add_currency(std::string_view sign) {
  if (sign.empty()) return;
  several_currencies = several_currencies || (!currency.empty() && currency != sign);
  currency = sign;
}

void ColumnStats::merge(const ColumnStats& other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  for (std::size_t form = 0; form < form_count; ++form) {
    if (other.counts[form] == 0) continue;
    if (counts[form] == 0 || other.firsts[form].row < firsts[form].row) {
      firsts[form] = other.firsts[form];
    }
    counts[form] += other.counts[form];
  }
  percents += other.percents;
  several_currencies = several_currencies || other.several_currencies;
  add_currency(other.currency);
}

}  // namespace sprat::table
