#include "table/profile.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "table/cells/external_sorter.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// In fewer rows, values can all differ or count upwards by chance.
constexpr std::size_t telling_rows = 20;

enum class Naming {
  plain,
  numbering,   ///< "Order number" identifies a row; "Reynolds number" does not.
  identifier,  ///< "id", "PassengerId", "user_key".
};

/// In lower case, split at punctuation and before capitals: "customerID" is "customer", "id".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    if (is_letter(c)) {
      if (!is_letter(previous) || (is_lower(previous) && is_upper(c))) words.emplace_back();
      words.back() += to_lower(c);
    }
    previous = c;
  }
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

Naming naming_of(std::string_view name) {
  if (name == "#" || name.ends_with("编号") || name.ends_with("序号")) return Naming::identifier;
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return Naming::plain;
  const std::string& last = words.back();
  const bool number = is_among(last, {"number", "num", "no", "nr", "code"});
  const std::string& subject = words[words.size() - (number && words.size() > 1 ? 2 : 1)];
  if (words[0] == "id" || is_among(last, {"id", "uid", "uuid", "guid", "key", "idx"}) ||
      is_among(last, {"userid", "customerid", "rowid", "rownames", "unnamed"}) ||
      (words.size() == 1 && is_among(last, {"index", "row"})) ||
      (number && is_among(subject, {"row", "serial", "order", "account", "customer", "invoice",
                                    "phone", "ticket", "record", "case", "sample", "policy"}))) {
    return Naming::identifier;
  }
  return number ? Naming::numbering : Naming::plain;
}

/// Whether `holds(row, value)` for each cell of a column of numbers.
template <typename Predicate>
bool all_numbers(const Column& column, std::size_t rows, const Predicate& holds) {
  Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    if (!holds(row, cells.number(row))) return false;
  }
  return true;
}

bool is_whole(std::size_t /*row*/, double value) { return value == std::floor(value); }

bool is_whole_or_missing(std::size_t row, double value) {
  return std::isnan(value) || is_whole(row, value);
}

bool is_constant(const Column& column, std::size_t rows) {
  if (column.is_coded()) return column.level_count() == 1;
  const double first = Cells(column, 1).number(0);
  return all_numbers(column, rows, [&](std::size_t, double value) { return value == first; });
}

std::optional<std::string> reason_to_ignore_number(const Column& column, std::size_t rows) {
  const double first = Cells(column, 1).number(0);
  const bool counts =
      is_whole(0, first) && all_numbers(column, rows, [&](std::size_t row, double value) {
        return value == first + static_cast<double>(row);
      });
  const Naming naming = naming_of(column.name);
  const bool from_the_start = (first == 0 || first == 1) && rows >= telling_rows;
  if (counts && (naming != Naming::plain || from_the_start))
    return "identifier: it counts the rows";

  // A few repeated rows do not make an identifier informative.
  if (naming == Naming::identifier && all_numbers(column, rows, is_whole_or_missing) &&
      10 * profile(column, rows).distinct > 9 * (rows - column.missing)) {
    return "identifier: named like one, and its whole numbers hardly ever repeat";
  }
  return std::nullopt;
}

std::optional<std::string> reason_to_ignore_category(const Column& column, std::size_t rows) {
  const std::size_t present = rows - column.missing;
  const std::size_t levels = column.level_count();
  const bool named = naming_of(column.name) == Naming::identifier;
  if (levels == rows && (named || rows >= telling_rows / 2)) {
    return "identifier: a different value in every row";
  }
  if (present >= telling_rows && 3 * levels > 2 * present) {
    return "identifier: most values occur only once";
  }
  return std::nullopt;
}

}  // namespace

bool varies(const Column& column, std::size_t rows) {
  // One value among missing ones is not constant: its presence may tell something.
  return column.missing < rows && (column.missing > 0 || !is_constant(column, rows));
}

std::optional<std::string> reason_to_ignore(const Column& column, std::size_t rows) {
  if (column.missing == rows) return "empty: it has no values";
  if (!varies(column, rows)) return "constant: the same value in every row";
  if (column.kind == ColumnKind::text) return "free text";
  if (column.declared || column.kind == ColumnKind::date) return std::nullopt;
  if (column.unnamed_index &&
      (column.is_coded() ? column.level_count() == rows : all_numbers(column, rows, is_whole))) {
    return "identifier: an unnamed index";
  }
  return column.is_coded() ? reason_to_ignore_category(column, rows)
                           : reason_to_ignore_number(column, rows);
}

bool is_ignored_on_its_values_alone(const Column& column, std::size_t rows) {
  return !column.declared && !column.unnamed_index && naming_of(column.name) == Naming::plain &&
         reason_to_ignore_category(column, rows);
}

bool holds_keys(const Column& column, std::size_t rows) {
  return column.kind == ColumnKind::number && !column.declared &&
         naming_of(column.name) == Naming::identifier &&
         !is_among(words_of("x " + column.name).back(), {"index", "row"}) &&
         all_numbers(column, rows, is_whole_or_missing);
}

std::size_t profile_bytes(const Column& column, std::size_t rows) {
  constexpr std::size_t for_stored = std::size_t{4} << 20;
  return std::min(rows * sizeof(double), column.stored ? for_stored : SIZE_MAX);
}

ColumnProfile profile(const Column& column, std::size_t rows) {
  if (column.is_coded()) return {column.level_count()};
  ExternalSorter<double> sorter(profile_bytes(column, rows));
  Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    if (const double value = cells.number(row); !std::isnan(value)) sorter.add(value);
  }
  ColumnProfile result;
  std::size_t present = 0;
  long double sum = 0;
  double previous = 0;
  std::move(sorter).drain([&](double value) {
    result.distinct += present++ == 0 || value != previous;
    sum += value;
    previous = value;
  });
  if (column.kind == ColumnKind::number && present > 0)
    result.mean = static_cast<double>(sum / static_cast<long double>(present));
  return result;
}

}  // namespace sprat::table
