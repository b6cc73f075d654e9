// A number with more to it than `parse_amount` takes: `<1`, `1498 CC`, `USD 1.2M`, `$ -`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sprat::table {

struct Quantity {
  enum class Bound { none, inclusive, below, above };

  std::string number;         ///< For `parse_amount`, which may yet refuse it.
  std::string unit;           ///< By its name.
  std::string_view currency;  ///< By its name.
  Bound bound = Bound::none;
  bool spaced = false;  ///< A space parts the number from its unit.
  bool dash = false;    ///< An accountant's zero.

  /// In its own unit. A strict bound lies half a unit of its last digit beyond the number, so that
  /// `<1` stays apart from 1.
  std::optional<double> value(char decimal) const;
};

/// `text` is trimmed. Whether the unit is one, and not the letter of a label, is for its column to
/// tell.
std::optional<Quantity> split_quantity(std::string_view text);

bool is_dash(std::string_view text);

/// For a cell that is not yet trimmed: whether it is a dash, padded as a spreadsheet's accounting
/// format pads a zero.
inline bool is_padded_dash(std::string_view raw) {
  return raw == " - " || raw == " -  " || raw == " -   " || raw == " -    ";
}

}  // namespace sprat::table
