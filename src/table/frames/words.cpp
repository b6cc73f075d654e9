#include "table/frames/words.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "table/dictionary.h"

namespace sprat::table {

void code_words(const Words& words, const MissingValues& missing, Column& column) {
  constexpr std::int32_t unmet = -2;
  column.kind = ColumnKind::category;
  column.verbatim = words.meaning == Words::Meaning::labels;
  column.narrow = {};
  column.wide = {};
  column.codes = allocate_column<std::int32_t>(words.codes.size());
  std::vector<std::int32_t> level_of(words.spellings.size(), unmet);
  Dictionary levels;
  std::ranges::transform(words.codes, column.codes.begin(), [&](std::int32_t code) {
    if (code < 0) return missing_code;
    if (level_of[code] != unmet) return level_of[code];
    if (column.verbatim) return level_of[code] = levels.code(words.spellings[code]);
    const std::string_view text = trim_cell(words.spellings[code]);
    return level_of[code] = missing.contains(text) ? missing_code : levels.code(text);
  });
  column.missing = std::ranges::count(column.codes, missing_code);
  column.levels = std::move(levels).take_levels();
}

Tally tally_levels(const Column& column, char decimal, const MissingValues& missing) {
  std::vector<std::size_t> counts(column.levels.size());
  std::vector<std::size_t> first_rows(counts.size());
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    const std::int32_t code = column.codes[row];
    if (code != missing_code && counts[code]++ == 0) first_rows[code] = row;
  }
  Tally tally;
  tally.counts[static_cast<std::size_t>(Form::missing)] = column.missing;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    const Cell cell = classify(column.levels[level], decimal, missing);
    const auto form = static_cast<std::size_t>(cell.form);
    if (tally.counts[form] == 0) tally.firsts[form] = {first_rows[level], column.levels[level]};
    tally.counts[form] += counts[level];
    tally.add_unit(cell.unit, counts[level]);
    tally.least = std::min(tally.least, cell.value);  // A NaN in second place is passed over.
    tally.greatest = std::max(tally.greatest, cell.value);
  }
  return tally;
}

Strays parse_levels(Column& column, bool booleans) {
  std::vector<std::optional<double>> values;
  values.reserve(column.levels.size());
  for (const std::string& level : column.levels)
    values.push_back(parse_value(level, column, booleans));
  Strays strays;
  column.wide = allocate_column<double>(column.codes.size());
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    const std::int32_t code = column.codes[row];
    column.wide[row] = code == missing_code ? no_value : values[code].value_or(no_value);
    if (code != missing_code && !values[code] && strays.count++ == 0)
      strays.first = {row, column.levels[code]};
  }
  column.missing += strays.count;
  column.codes = {};
  return strays;
}

std::optional<std::pair<std::size_t, std::size_t>> find_equal_levels(const Column& column) {
  std::unordered_map<double, std::size_t> seen;
  for (std::size_t level = 0; level < column.levels.size(); ++level) {
    const std::optional<double> value = parse_value(column.levels[level], column, false);
    if (!value) continue;
    const auto [twin, added] = seen.try_emplace(*value, level);
    if (!added) return std::pair(twin->second, level);
  }
  return std::nullopt;
}

}  // namespace sprat::table
