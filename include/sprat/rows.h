// Rows in memory, for `Model::predict_rows`. Nothing here owns what it points to.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

namespace sprat {

/// A number, or text that is read as a file's cell would be. NaN and empty text are missing.
struct Cell {
  Cell() = default;
  template <typename Number>
  requires std::is_arithmetic_v<Number> Cell(Number value) : number(static_cast<double>(value)) {}
  template <std::convertible_to<std::string_view> Text>
  Cell(const Text& value) : text(value) {}

  double number = std::numeric_limits<double>::quiet_NaN();  ///< Unless there is text.
  std::string_view text;
};

/// Row after row, each with a value for each of `Model::inputs`.
using InputRows =
    std::variant<std::span<const Cell>, std::span<const double>, std::span<const float>>;

struct RowPrediction {
  /// A regression's prediction, or else the probability of `label`.
  double value = 0;
  std::size_t label = 0;  ///< An index into `Model::labels`.
  /// Whether training saw nothing like one of the cells. `Model::predict_rows` says which and why.
  bool unusual = false;
};

}  // namespace sprat
