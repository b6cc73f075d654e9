// What a regression predicts past the ends of its training rows.
#pragma once

#include "features/encodings/formula.h"

namespace sprat::features {

/// The networks are level outside a number's range, and this adds a straight line to their outputs.
struct Trend {
  /// In widths of the range. Further out a value is likelier wrong than the line right.
  static constexpr double reach = 3;

  std::size_t column = 0;  ///< Among `Encoding::columns`.
  double low = 0;
  double high = 0;
  double slope_below = 0;  ///< Of the outputs, for each unit of the column.
  double slope_above = 0;

  /// A formula, as formula.h describes.
  static auto shift(const auto& get, const auto& value) {
    const auto width = get(&Trend::high) - get(&Trend::low);
    return width * (clip((value - get(&Trend::high)) / width, 0, reach) * get(&Trend::slope_above) +
                    clip((value - get(&Trend::low)) / width, -reach, 0) * get(&Trend::slope_below));
  }
};

}  // namespace sprat::features
