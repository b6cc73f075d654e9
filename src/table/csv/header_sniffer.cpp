#include "table/csv/header_sniffer.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <unordered_set>

#include "table/values.h"

namespace sprat::table {
namespace {

bool has_known_names(const Record& record, const LayoutHints& hints) {
  if (!hints.had_header) return false;
  std::unordered_set<std::string> names;
  for (const KnownColumn& column : hints.columns) names.insert(lower_case(column.name));
  std::size_t known = 0;
  for (const SampleCell& cell : record.cells)
    known += names.erase(lower_case(cell.field.unescaped()));
  // Where the names are numbers, a few values could match by chance.
  const std::size_t most = std::min(record.filled(), hints.columns.size());
  return record.values() > 0 ? known == most : 2 * known > most;
}

/// Whether the values among the cells of `record` are `start`, `start + 1` and so on.
bool counts_from(const Record& record, std::size_t start) {
  return std::all_of(record.cells.begin(), record.cells.end(), [&](const SampleCell& cell) {
    return !cell.is_value() || cell.text() == std::to_string(start++);
  });
}

}  // namespace

HeaderSniffer::HeaderSniffer(const Sample& sample, std::size_t width, Rules rules)
    : rules_(rules), types_(width, Type::words) {
  for (const Record& record : sample.records) {
    if (record.fits(width)) rows_.push_back(&record);
  }
  for (std::size_t column = 0; column < width; ++column) {
    std::size_t words = 0;
    std::size_t values = 0;
    bool dates = false;
    // The lower half is clear of titles and headers.
    for (std::size_t row = rows_.size() / 2; row < rows_.size(); ++row) {
      const SampleCell& cell = rows_[row]->cells[column];
      words += cell.form == Form::word;
      values += cell.is_value();
      dates = dates || cell.is_date();
    }
    if (values > 0 && values >= words) types_[column] = dates ? Type::dates : Type::numbers;
  }
}

template <typename Predicate>
bool HeaderSniffer::any_below(const Record& record, std::size_t column,
                              const Predicate& holds) const {
  return std::any_of(rows_.begin(), rows_.end(), [&](const Record* row) {
    return row->line > record.line && holds(row->cells[column]) &&
           !row->repeats(record);  // That may be the header of a second file.
  });
}

bool HeaderSniffer::recurs(const Record& record, std::size_t column) const {
  const SampleCell& own = record.cells[column];
  return own.form != Form::missing && any_below(record, column, [&](const SampleCell& cell) {
           return cell.text() == own.text();
         });
}

bool HeaderSniffer::any_recurs(const Record& record) const {
  for (std::size_t column = 0; column < types_.size(); ++column) {
    if (recurs(record, column)) return true;
  }
  return false;
}

bool HeaderSniffer::any_typed() const {
  return std::any_of(types_.begin(), types_.end(), [](Type type) { return type != Type::words; });
}

Contrast HeaderSniffer::contrast(const Record& record) const {
  Contrast result;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    const SampleCell& cell = record.cells[column];
    if (types_[column] == Type::words || cell.form == Form::missing) continue;
    const bool foreign =
        cell.form == Form::word || (cell.is_date() && types_[column] == Type::numbers);
    ++(foreign && !recurs(record, column) ? result.words : result.values);
  }
  return result;
}

bool HeaderSniffer::is_naming(const Record& record) const {
  if (!record.fits(types_.size())) return false;
  const Contrast found = contrast(record);
  return found.words > 0 && found.values == 0;
}

/// In the typed columns, or if there are none, in all.
bool HeaderSniffer::has_only_placeholders(const Record& record) const {
  if (!rules_.keeps_doubtful_rows()) return false;
  const bool typed = any_typed();
  bool any = false;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    const SampleCell& cell = record.cells[column];
    if ((typed && types_[column] == Type::words) || cell.form == Form::missing) continue;
    if (!cell.is_placeholder()) return false;
    any = true;
  }
  return any;
}

bool HeaderSniffer::is_sparse_row(const Record& record) const {
  if (!rules_.keeps_doubtful_rows() || !record.fits(types_.size())) return false;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    if (!record.cells[column].is_placeholder() && recurs(record, column)) return true;
  }
  return has_only_placeholders(record);
}

HeaderGuess HeaderSniffer::guess(const Record& record, const LayoutHints* hints) const {
  if (hints == nullptr) return guess_from_file(record);
  if (has_known_names(record, *hints)) return {true};
  if (rules_.keeps_doubtful_rows() && record.names_inputs(*hints)) return {true};
  if (has_known_values(record, *hints)) return {false};
  HeaderGuess result = guess_from_file(record);
  // With no names to know it by, a header looks just like a row with words for its numbers.
  if (rules_.keeps_doubtful_rows() && result.header && !hints->had_header) result.sure = false;
  return result;
}

HeaderGuess HeaderSniffer::guess_from_file(const Record& record) const {
  if (has_only_placeholders(record)) return {false};
  const Contrast found = contrast(record);
  if (found.words > found.values) return {true};
  if (found.values == 0) return guess_from_words(record);

  // pandas names the columns of an array 0, 1, 2. The shorter such a run is, and the more the
  // values below it are whole numbers too, the likelier it is a row.
  const std::size_t count = record.values();
  if (count > 1 && counts_from(record, 0)) {
    const bool unlike = count_fractional(record) > 0;
    if (count > 3 || unlike) return {true, count > 3 && unlike};
  }
  if (count > 2 && counts_from(record, 1) && count_fractional(record) == count)
    return {true, false};
  if (is_series(record, found.words > 0 ? 4 : 12)) return {true, found.words > 0};
  // A shorter series may be chance, but not beside a word that its column never has again.
  if (rows_.size() >= 20 && record.values() < record.filled() && !any_recurs(record) &&
      is_series(record, 3))
    return {true, false};
  return {found.words == found.values && record.distinct() == types_.size(), found.words == 0};
}

bool HeaderSniffer::has_known_level(const Record& record, const LayoutHints& hints) {
  return std::ranges::any_of(hints.columns, [&](const KnownColumn& column) {
    return std::ranges::any_of(record.cells, [&](const SampleCell& cell) {
      return std::ranges::find(column.levels, cell.text()) != column.levels.end();
    });
  });
}

bool HeaderSniffer::has_known_values(const Record& record, const LayoutHints& hints) const {
  std::size_t known = 0;
  std::size_t unknown = 0;
  const bool by_schema = rules_.keeps_doubtful_rows();
  const bool lacks_target = by_schema && hints.target && types_.size() + 1 == hints.columns.size();
  for (std::size_t index = 0; index < std::min(types_.size(), hints.columns.size()); ++index) {
    const KnownColumn& column = hints.columns[index + (lacks_target && index >= hints.target)];
    const SampleCell& cell = record.cells[index];
    if (!column.kind || cell.form == Form::missing) continue;
    const bool typed = column.kind == ColumnKind::number || column.kind == ColumnKind::date;
    const bool familiar =
        typed ? cell.is_value() || (rules_.reads_annotations() && cell.is_annotated())
              : std::find(column.levels.begin(), column.levels.end(), cell.field.unescaped()) !=
                    column.levels.end();
    known += familiar;
    unknown += !familiar && typed && !(by_schema && cell.is_placeholder());
  }
  if (known > unknown || (by_schema && known > 0 && !hints.had_header)) return true;
  return unknown == 0 && !hints.had_header && contrast(record).words == 0;
}

/// With only words to go by: a name does not recur in its column, and a category does.
HeaderGuess HeaderSniffer::guess_from_words(const Record& record) const {
  std::size_t recurring = 0;
  std::size_t categorical = 0;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    if (types_[column] != Type::words) continue;
    std::unordered_set<std::string_view> seen;
    const bool own = recurs(record, column);
    recurring += own;
    categorical += own || any_below(record, column, [&](const SampleCell& cell) {
                     return cell.form != Form::missing && !seen.insert(cell.text()).second;
                   });
  }
  // The typed columns are all missing here, and a header hardly ever leaves them unnamed.
  if (any_typed()) return {false, recurring > 0};
  if (recurring > 0) return {3 * recurring < categorical, 2 * recurring >= categorical};
  return {true, categorical > 0 || rows_.size() == 1};
}

/// How many values of `record` stand above something that is not a whole number.
std::size_t HeaderSniffer::count_fractional(const Record& record) const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    count +=
        record.cells[column].is_value() && any_below(record, column, [](const SampleCell& cell) {
          return cell.form != Form::whole && cell.form != Form::missing;
        });
  }
  return count;
}

/// Years or wavelengths as names: rising numbers, unlike the values below them.
bool HeaderSniffer::is_series(const Record& record, std::size_t least) const {
  double previous = -HUGE_VAL;
  bool years = true;
  for (std::size_t column = 0; column < types_.size(); ++column) {
    const SampleCell& cell = record.cells[column];
    if (!cell.is_value()) continue;
    const auto is_near = [&](const SampleCell& other) {
      return std::abs(other.value - cell.value) <= 0.1 * std::abs(cell.value);
    };
    if (!(cell.value > previous) || any_below(record, column, is_near)) return false;
    previous = cell.value;
    years = years && cell.form == Form::whole && cell.value >= 1800 && cell.value <= 2200;
  }
  return rows_.size() >= 3 && record.values() >= (years ? 2 : least);
}

}  // namespace sprat::table
