#include "table/profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "base/language.h"
#include "table/cells/external_sorter.h"
#include "table/cells/float_counts.h"
#include "table/naming.h"
#include "table/row_order.h"

namespace sprat::table {
namespace {

using Reason = std::optional<std::string>;

/// In fewer rows, values can all differ or count upwards by chance.
constexpr std::size_t telling_rows = 20;

/// Whether `holds(row, value)` for each cell of a column of numbers.
template <typename Predicate>
bool all_numbers(const Column& column, const RowSet& rows, const Predicate& holds) {
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (!holds(row, cells.number(row))) return false;
  }
  return true;
}

bool is_whole(std::size_t /*row*/, double value) { return value == std::floor(value); }

bool is_whole_or_missing(std::size_t row, double value) {
  return std::isnan(value) || is_whole(row, value);
}

bool is_empty_in(const Column& column, const RowSet& rows) {
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (!cells.is_missing(row)) return false;
  }
  return true;
}

ColumnProfile profile_levels(const Column& column, const RowSet& rows) {
  std::vector<std::uint32_t> counts(column.levels.size());
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (const std::int32_t code = cells.code(row); code != missing_code) ++counts[code];
  }
  ColumnProfile result;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    const std::size_t count = counts[level];
    const bool listed = level < column.listed_levels().size();
    result.present += count;
    result.distinct += std::min(count, listed ? 1 : column.unlisted->count);
    if (listed && count >= frequent_count(rows.size())) result.frequent += count;
  }
  return result;
}

std::optional<double> mean_of(long double sum, std::size_t count) {
  if (count == 0) return std::nullopt;
  return static_cast<double>(sum / static_cast<long double>(count));
}

bool are_mostly_single(const ColumnProfile& contents) {
  return contents.present >= telling_rows && 3 * contents.distinct > 2 * contents.present;
}

bool are_some_frequent(const ColumnProfile& contents) {
  return contents.frequent > 0 && 50 * contents.frequent >= contents.present;
}

/// The questions about one column.
struct Scrutiny {
  const Column& column;
  const RowSet& rows;
  Rules rules;
  const Table* table = nullptr;  ///< Null if the column is judged alone.
  std::size_t target = 0;

  Reason reason() const {
    if (is_empty_in(column, rows)) return tr_later("empty: it has no values");
    if (!varies(column, rows)) return tr_later("constant: the same value in every row");
    if (column.kind == ColumnKind::text && rules.surveys_inputs()) return std::nullopt;
    if (column.kind == ColumnKind::text)
      return has_frequent_values(profile(column, rows)) ? Reason() : free_text;
    if (column.declared || column.kind == ColumnKind::date) return std::nullopt;
    if (column.unnamed_index && (column.is_coded() ? profile(column, rows).distinct == rows.size()
                                                   : all_numbers(column, rows, is_whole))) {
      return tr_later("identifier: an unnamed index");
    }
    return column.is_coded() ? reason_for_levels() : reason_for_numbers();
  }

  bool has_frequent_values(const ColumnProfile& contents) const {
    return rules.looks_closer_at_columns() && are_some_frequent(contents);
  }

  Reason reason_for_levels() const {
    if (rows.is_whole() && 3 * column.level_count() <= 2 * (rows.size() - column.missing))
      return std::nullopt;
    const ColumnProfile contents = profile(column, rows);
    const bool named = naming_of(column.name) == Naming::identifier;
    if (contents.distinct == rows.size() && (named || rows.size() >= telling_rows / 2)) {
      return tr_later("identifier: a different value in every row");
    }
    if (are_mostly_single(contents) && !has_frequent_values(contents)) {
      return mostly_single;
    }
    return std::nullopt;
  }

  Reason reason_for_numbers() const {
    if (is_row_number()) return tr_later("identifier: it counts the rows");
    if (naming_of(column.name) != Naming::identifier ||
        !all_numbers(column, rows, is_whole_or_missing))
      return std::nullopt;
    // A few repeated rows do not make an identifier informative.
    const ColumnProfile contents = profile(column, rows);
    if (10 * contents.distinct <= 9 * contents.present || has_frequent_values(contents))
      return std::nullopt;
    return tr_later("identifier: named like one, and its whole numbers hardly ever repeat");
  }

  /// The number of the table's first row, if each row's is `step` more than the one before.
  std::optional<double> counts_from(double step) const {
    const std::uint32_t top = *rows.begin();
    const double first = Cells(column, 1).number(top) - step * top;
    const bool counts =
        is_whole(0, first) && all_numbers(column, rows, [&](std::size_t row, double value) {
          return value == first + step * static_cast<double>(row);
        });
    return counts ? std::optional(first) : std::nullopt;
  }

  bool is_row_number() const {
    const std::optional<double> first = counts_from(1);
    const bool numbered = naming_of(column.name) != Naming::plain;
    const bool from_the_start = first && (first == 0 || first == 1) && rows.size() >= telling_rows;
    if (!rules.looks_closer_at_columns()) return first && (numbered || from_the_start);

    if ((!first && !counts_from(-1)) || names_setting(column.name)) return false;
    if (numbered) return true;
    if (rows.size() < telling_rows || (first >= 1800 && first <= 2100)) return false;  // Years.
    if (table == nullptr || &column == &table->columns[target]) return from_the_start;
    const Column& outcome = table->columns[target];
    if (table->columns.size() == 2 && !names_position(column.name)) return false;
    if (is_sorted_by(outcome, rows)) return true;
    return from_the_start && (names_position(column.name) || !depends_on_order(outcome, rows) ||
                              stands_in_for_another());
  }

  /// Whether the row's number only stands in for a column that the file is sorted by. It would
  /// then mislead in another file.
  bool stands_in_for_another() const {
    return std::ranges::any_of(table->columns, [&](const Column& other) {
      const bool read = other.stored || bytes_held(other) > 0;
      return read && &other != &column && is_sorted_by(other, rows) &&
             !depends_on_order(table->columns[target], longest_run(other, rows));
    });
  }
};

}  // namespace

std::size_t frequent_count(std::size_t rows) { return std::clamp<std::size_t>(rows / 20, 4, 10); }

bool varies(const Column& column, const RowSet& rows) {
  // One value among missing ones is not constant: its presence may tell something.
  Cells cells(column);
  std::optional<double> first;
  for (const std::uint32_t row : rows) {
    if (column.is_coded() && cells.code(row) == std::ssize(column.listed_levels()))
      return column.level_count() > 1 || column.missing > 0;
    const double value = column.is_coded() ? cells.code(row) : cells.number(row);
    if (!first) first = value;
    if (value != *first && !(std::isnan(value) && std::isnan(*first))) return true;
  }
  return false;
}

Reason reason_to_ignore(const Table& table, std::size_t column, const RowSet& rows,
                        std::size_t target) {
  return Scrutiny{table.columns[column], rows, table.rules, &table, target}.reason();
}

Reason reason_to_ignore(const Column& column, std::size_t rows) {
  return Scrutiny{column, RowSet(rows)}.reason();
}

bool has_frequent_values(const Column& column, const RowSet& rows) {
  return are_some_frequent(profile(column, rows));
}

bool has_mostly_single_levels(const Column& column, const RowSet& rows) {
  return column.kind == ColumnKind::text ||
         (!column.declared && are_mostly_single(profile(column, rows)));
}

bool is_ignored_on_its_values_alone(const Column& column, std::size_t rows) {
  const std::size_t present = rows - column.missing;
  const std::size_t levels = column.level_count();
  return !column.declared && !column.unnamed_index && naming_of(column.name) == Naming::plain &&
         ((levels == rows && rows >= telling_rows / 2) ||
          are_mostly_single({.present = present, .distinct = levels}));
}

bool holds_keys(const Column& column, std::size_t rows) {
  return column.kind == ColumnKind::number && !column.declared && names_key(column.name) &&
         all_numbers(column, RowSet(rows), is_whole_or_missing);
}

std::size_t profile_bytes(const Column& column, std::size_t rows) {
  constexpr std::size_t for_stored = std::size_t{4} << 20;
  return std::min(rows * sizeof(double), column.stored ? for_stored : SIZE_MAX);
}

ColumnProfile profile(const Column& column, const RowSet& rows) {
  if (column.is_coded()) return profile_levels(column, rows);
  ExternalSorter<double> sorter(profile_bytes(column, rows.size()));
  Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (const double value = cells.number(row); !std::isnan(value)) sorter.add(value);
  }
  ColumnProfile result;
  const std::size_t frequent = frequent_count(rows.size());
  const bool wide = column.is_wide();
  long double wide_sum = 0;
  FloatSum narrow_sum;
  double previous = 0;
  std::size_t run = 0;
  std::move(sorter).drain([&](double value) {
    run = result.present++ == 0 || value != previous ? 1 : run + 1;
    result.distinct += run == 1;
    result.frequent += run == frequent ? run : run > frequent;
    if (wide) {
      wide_sum += value;
    } else {
      narrow_sum.add(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    }
    previous = value;
  });
  if (column.kind == ColumnKind::number)
    result.mean = mean_of(wide ? wide_sum : narrow_sum.total(), result.present);
  return result;
}

ColumnSummary summarize(const Column& column, std::size_t rows) {
  if (column.narrow.empty() || rows < fewest_to_count) {
    const ColumnProfile contents = profile(column, rows);
    return {contents.distinct, contents.mean};
  }
  const FloatCounts counts = count_floats(column.narrow);
  return {counts.distinct, mean_of(counts.sum.total(), counts.present)};
}

}  // namespace sprat::table
