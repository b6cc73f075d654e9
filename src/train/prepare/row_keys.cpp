#include "train/prepare/row_keys.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "features/encoding.h"
#include "table/dictionary.h"
#include "table/table.h"

namespace sprat::training {
namespace {

[[noreturn]] void fail_missing(const table::Table& table, std::size_t row,
                               const table::Column& column, const char* what) {
  fail(tr("{}: there is no {} in column {}.", table.place(row), translated(what),
          quote(column.name)),
       tr("--{0}-column needs a {1} for each row that has a target. If the cell holds one "
          "that is spelled like a missing value, see --missing.",
          what, translated(what)));
}

/// The column as a category with every level listed, since those that a budget leaves unlisted
/// would become one group.
table::Column read_group_names(table::Reader& reader, std::size_t index,
                               const table::Budget& budget) {
  table::Column column = reader.read_as_category(index);
  if (!column.unlisted) return column;
  // Each name is held twice, in lists that grow. The columns take at most 3/8 meanwhile.
  constexpr std::size_t bytes_per_group = 160;
  constexpr double share = 1.0 / 2;
  const auto bytes =
      static_cast<double>(column.level_count() * bytes_per_group + 2 * column.unlisted->bytes);
  if (!budget.holds(bytes, share)) {
    fail(tr("{}: there is no room for the {} in column {}.", reader.name(),
            count_of(column.level_count(), "group"), quote(column.name)),
         tr("Allow a --memory of more than {}.", byte_size(bytes / share)));
  }
  std::vector<table::ColumnRequest> requests(reader.layout().names.size(), {.skip = true});
  requests[index] = {.kind = ColumnKind::category,
                     .needed = [](const std::string&) { return true; }};
  return std::move(reader.read(requests).columns[index]);
}

/// Numbered in order of first appearance. As with labels, 7 and 7.0 are one unless they are codes.
std::vector<std::uint32_t> read_groups(const table::Table& table, const table::Column& column,
                                       char decimal, std::span<const std::uint32_t> rows) {
  table::Dictionary known;
  std::vector<std::optional<std::uint32_t>> group_of_code(column.levels.size());
  std::vector<std::uint32_t> groups;
  groups.reserve(rows.size());
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    const std::int32_t code = cells.code(row);
    if (code == table::missing_code) fail_missing(table, row, column, tr_later("group"));
    std::optional<std::uint32_t>& group = group_of_code[code];
    if (!group) {
      const std::string& level = column.levels[code];
      group = static_cast<std::uint32_t>(
          known.code(column.keeps_spelling ? level : features::spelling_key(level, decimal)));
    }
    groups.push_back(*group);
  }
  return groups;
}

std::vector<double> read_times(const table::Table& table, const table::Column& column,
                               std::span<const std::uint32_t> rows) {
  if (column.is_coded()) {
    fail(tr("{}: --time-column needs dates or numbers, but column {} holds {}.", table.name,
            quote(column.name), quote_list(column.listed_levels(), 3)),
         tr("If they are dates or numbers, name the column in --dates or --numeric. Otherwise add "
            "one "
            "that numbers the periods in order."));
  }
  std::vector<double> times;
  times.reserve(rows.size());
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    times.push_back(cells.number(row));
    if (std::isnan(times.back())) fail_missing(table, row, column, tr_later("time"));
  }
  return times;
}

}  // namespace

std::size_t RowKeys::copies() const {
  std::size_t count = 0;
  for (RowIndex row = 0; row < originals.size(); ++row) count += is_copy(row) ? 1 : 0;
  return count;
}

RowKeys RowKeys::of(std::span<const RowIndex> rows) const {
  RowKeys part = {group_column, time_column};
  for (const RowIndex row : rows) {
    if (!groups.empty()) part.groups.push_back(groups[row]);
    if (!times.empty()) part.times.push_back(times[row]);
  }
  if (originals.empty()) return part;
  constexpr RowIndex none = UINT32_MAX;
  std::vector<RowIndex> first_place(originals.size(), none);
  for (const RowIndex row : rows) {
    RowIndex& first = first_place[originals[row]];
    if (first == none) first = static_cast<RowIndex>(part.originals.size());
    part.originals.push_back(first);
  }
  // Copies of a single row can only be split among themselves.
  if (part.copies() + 1 == rows.size()) part.originals.clear();
  return part;
}

RowKeys read_row_keys(table::Reader& reader, const table::Table& table,
                      std::optional<std::size_t> group, std::optional<std::size_t> time,
                      std::span<const std::uint32_t> rows, const table::Budget& budget) {
  RowKeys keys;
  if (group) {
    keys.group_column = table.columns[*group].name;
    keys.groups = read_groups(table, read_group_names(reader, *group, budget),
                              table.columns[*group].format.decimal, rows);
  }
  if (time) {
    keys.time_column = table.columns[*time].name;
    keys.times = read_times(table, table.columns[*time], rows);
  }
  return keys;
}

}  // namespace sprat::training
