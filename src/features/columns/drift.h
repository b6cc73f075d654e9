// Input that has moved far from the training data.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "features/encode.h"

namespace sprat::features {

/// A warning for each column whose values are unlike those of training. Each test leaves room for
/// chance, so a few rows must be further off than many. `level_of_code` is for each of the
/// encoding's columns.
std::vector<Warning> find_drift(const Encoding& encoding, const table::Table& table,
                                const ColumnPlaces& places,
                                std::span<const std::vector<Level>> level_of_code);

/// The numbers that draw no warning even when they are a table's only row.
struct PlausibleRange {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double floor = -HUGE_VAL;  ///< Below it only 0 is plausible.

  bool contains(double value) const {
    return value >= low && value <= high && (value >= floor || value == 0);
  }
};
/// `input` is the column's first.
PlausibleRange plausible_range(const SourceColumn& source, const Input& input);

/// Otherwise it is a time of day alone.
inline bool has_day(double date) { return date < 0 || date > seconds_per_day; }
/// Whether the typical training value of a column of dates had a day.
bool had_days(const Encoding& encoding, std::size_t column);

}  // namespace sprat::features
