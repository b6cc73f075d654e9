#include "features/encoding.h"

#include <fmt/core.h>

#include <cmath>

#include "table/values.h"

namespace sprat::features {

std::size_t Input::positions() const {
  const auto rows = [&]<typename Kind>(const Kind& own) -> std::size_t {
    if constexpr (!is_dense<Kind>) return own.rows() + (learns_missing ? 1 : 0);
    return 0;
  };
  return std::visit(rows, form);
}

bool Input::interpolated() const {
  return std::visit([]<typename Kind>(const Kind&) { return is_interpolated<Kind>; }, form);
}

std::span<const double> Input::knots() const {
  const auto* curve = std::get_if<PiecewiseLinear>(&form);
  return curve != nullptr ? curve->knots : std::span<const double>();
}

std::size_t Encoding::own_width() const {
  std::size_t floats = inputs.size();
  for (const NGrams& text : texts) floats += text.slots;
  return floats;
}

void Encoding::encode_crosses(float* row) const {
  float* out = row + own_width();
  for (const Cross& cross : crosses) {
    *out++ = static_cast<float>(Cross::encode(parameters_of(cross), double{row[cross.first]},
                                              double{row[cross.second]}, cross.rows() - 1));
  }
}

std::vector<std::string> Encoding::names_of(const std::vector<std::size_t>& indices) const {
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (const std::size_t index : indices) names.push_back(columns[index].name);
  return names;
}

GraphInputs Encoding::graph_inputs(std::size_t target_column) const {
  GraphInputs places;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const SourceColumn& column = columns[index];
    if (column.used && column.kind == ColumnKind::text) continue;
    if (column.used) {
      (column.kind == ColumnKind::category ? places.categories : places.numbers).push_back(index);
      places.wide = places.wide || column.wide;
    } else if (!had_header && column.kind == ColumnKind::number && index != target_column) {
      places.numbers.push_back(index);
    }
  }
  for (const NGrams& text : texts) places.texts.push_back(text.column);
  return places;
}

std::string spelling_key(const std::string& text, char decimal) {
  if (const auto truth = table::parse_boolean(text)) return *truth ? "1" : "0";
  const bool padded = text.size() > 1 && text[0] == '0' && table::is_digit(text[1]);
  const auto number = padded ? std::nullopt : table::parse_plain_number(text, decimal);
  return number && std::abs(*number) < 1e15 ? fmt::format("{}", *number + 0.0) : text;
}

}  // namespace sprat::features
