#include "train/row_keys.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "features/spelling.h"

namespace sprat {
namespace {

[[noreturn]] void fail_missing(const Table& table, std::size_t row, const Column& column,
                               const char* what) {
  fail(fmt::format("{}: there is no {} in column {}.", table.place(row), what, quote(column.name)),
       fmt::format("--{0}-column needs a {0} for each row that has a target. If the cell holds one "
                   "that is spelled like a missing value, see --missing.",
                   what));
}

/// Numbered in order of first appearance. As with labels, 7 and 7.0 are one.
std::vector<std::uint32_t> read_groups(const Table& table, const Column& column, char decimal,
                                       std::span<const std::uint32_t> rows) {
  std::unordered_map<std::string, std::uint32_t> known;
  std::vector<std::optional<std::uint32_t>> group_of_code(column.levels.size());
  std::vector<std::uint32_t> groups;
  groups.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    const std::int32_t code = column.codes[row];
    if (code == missing_code) fail_missing(table, row, column, "group");
    std::optional<std::uint32_t>& group = group_of_code[code];
    if (!group) {
      const auto next = static_cast<std::uint32_t>(known.size());
      group = known.emplace(spelling_key(column.levels[code], decimal), next).first->second;
    }
    groups.push_back(*group);
  }
  return groups;
}

std::vector<double> read_times(const Table& table, const Column& column,
                               std::span<const std::uint32_t> rows) {
  if (column.is_coded()) {
    fail(fmt::format("{}: --time-column needs dates or numbers, but column {} holds {}.",
                     table.name, quote(column.name), quote_list(column.levels, 3)),
         "If they are dates, name the column in --dates. Otherwise add one that numbers the "
         "periods in order.");
  }
  std::vector<double> times;
  times.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    times.push_back(column.number(row));
    if (std::isnan(times.back())) fail_missing(table, row, column, "time");
  }
  return times;
}

}  // namespace

RowKeys RowKeys::of(std::span<const RowIndex> rows) const {
  RowKeys part = {group_column, time_column};
  for (const RowIndex row : rows) {
    if (!groups.empty()) part.groups.push_back(groups[row]);
    if (!times.empty()) part.times.push_back(times[row]);
  }
  return part;
}

RowKeys read_row_keys(Reader& reader, const Table& table, std::optional<std::size_t> group,
                      std::optional<std::size_t> time, std::span<const std::uint32_t> rows) {
  RowKeys keys;
  if (group) {
    keys.group_column = table.columns[*group].name;
    keys.groups = read_groups(table, reader.read_as_category(*group),
                              table.columns[*group].format.decimal, rows);
  }
  if (time) {
    keys.time_column = table.columns[*time].name;
    keys.times = read_times(table, table.columns[*time], rows);
  }
  return keys;
}

}  // namespace sprat
