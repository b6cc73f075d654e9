#include "table/totals/row_parser.h"

#include <algorithm>
#include <optional>

#include "table/cells/quantity.h"

namespace sprat::table {
namespace {

/// As written, without any unit. "5A" is a label.
std::optional<double> summand(std::string_view text, char decimal) {
  if (const std::optional<double> plain = parse_number(text, decimal)) return plain;
  const std::optional<Quantity> quantity = split_quantity(text);
  if (!quantity || (quantity->unit.size() == 1 && !quantity->spaced)) return std::nullopt;
  return quantity->value(decimal);
}

/// Of the last place that a number is written to.
double last_place(std::string_view text, char decimal, double value) {
  std::string_view rest = text.substr(std::min(text.find(decimal), text.size() - 1) + 1);
  const auto places = static_cast<double>(take_digits(rest).size());
  const bool exponent = rest.size() > 1 && to_lower(rest[0]) == 'e' && !is_letter(rest[1]);
  const double unit = places == 0 ? 1 : std::pow(10, -places);
  return exponent && value != 0 ? unit * std::abs(value) : unit;
}

}  // namespace

RowParser::RowParser(const TextRows& head, const MissingValues& missing) : missing_(missing) {
  for (std::size_t column = 0; column < head[0].size(); ++column) {
    std::size_t filled = 0;
    std::size_t points = 0;
    std::size_t commas = 0;
    for (const std::vector<std::string>& row : head) {
      if (missing.contains(row[column])) continue;
      ++filled;
      points += summand(row[column], '.').has_value();
      commas += summand(row[column], ',').has_value();
    }
    const std::size_t numbers = std::max(points, commas);
    const bool numeric = 2 * numbers > filled;
    if (numeric && points == numbers) tracks_.push_back({column, '.'});
    if (numeric && commas == numbers) tracks_.push_back({column, ','});
    labels_.push_back((!numeric || column == 0) && 5 * filled >= 3 * head.size());
  }
}

Mark RowParser::parse(std::span<const std::string_view> cells, RowSums& row) const {
  row.rows = 1;
  row.tracks.assign(tracks_.size(), {});
  Mark mark = unmarked;
  for (std::size_t column = 0, track = 0; column < cells.size(); ++column) {
    const std::string_view text = cells[column];
    const bool absent = missing_.contains(text);
    bool numeric = false;
    bool number = false;
    for (; track < tracks_.size() && tracks_[track].column == column; ++track) {
      numeric = true;
      const char decimal = tracks_[track].decimal;
      const std::optional<double> value = absent ? std::nullopt : summand(text, decimal);
      if (value) row.tracks[track] = TrackSum::of(*value, last_place(text, decimal, *value));
      number = number || value;
    }
    if (number || is_word(mark)) continue;
    if (labels_[column] && (absent || numeric)) mark = blank_label;
    if (!absent) mark = std::max(mark, mark_of(text));
  }
  return mark;
}

}  // namespace sprat::table
