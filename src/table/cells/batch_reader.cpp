#include "table/cells/batch_reader.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "system/machine.h"
#include "table/cells/revision.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

template <typename T>
Buffer<T> allocate_column(std::size_t rows) {
  auto buffer = Buffer<T>::uninitialized(rows);
  system::advise_huge_pages(buffer.data(), rows * sizeof(T));
  return buffer;
}

/// Whether the floats that the scan stored are the finished column.
bool floats_suffice(const ColumnState& state, std::size_t rows) {
  const ColumnStats& stats = state.stats;
  const auto read_alike = [&](Forms forms, char mark) {
    return state.floats_with == mark || stats.count(forms) == 0;
  };
  const Annotations& seen = stats.annotations();
  return state.floats_with && state.column.kind == ColumnKind::number && !state.request.wide &&
         read_alike({Form::point, Form::comma}, state.column.format.decimal) &&
         read_alike({Form::point_or_group}, state.plan.point_mark) &&
         read_alike({Form::comma_or_group}, state.plan.comma_mark) &&
         seen.quantities.count(number_forms) + seen.dashes == 0 &&
         count_numbers(state) + stats.count(Form::missing) == rows &&
         !needs_double(stats.least, stats.greatest);
}

/// Moves a column's `wide` numbers to `narrow`, unless that would merge some.
void narrow_if_harmless(Column& column) {
  if (!column.is_wide()) return;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  const std::size_t rows = column.stored ? column.stored->rows : column.wide.size();
  Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    least = std::min(least, cells.number(row));
    greatest = std::max(greatest, cells.number(row));
  }
  if (needs_double(least, greatest)) return;
  if (column.stored) {
    column.stored->type = StoredCells::Type::doubles_as_floats;
    return;
  }
  column.narrow = allocate_column<float>(column.wide.size());
  std::transform(column.wide.begin(), column.wide.end(), column.narrow.begin(),
                 [](double value) { return static_cast<float>(value); });
  column.wide = {};
}

}  // namespace

Table BatchReader::read(std::span<const ColumnRequest> requests) {
  Table table{.name = name_, .in_memory = layout_.in_memory, .rules = rules_};
  for (const std::string& column : layout_.names) table.columns.push_back({.name = column});
  std::vector<ColumnState> columns;
  columns.reserve(table.columns.size());
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    columns.push_back(
        {at, table.columns[at], rules_, requests.empty() ? ColumnRequest() : requests[at]});
    if (columns[at].is_fixed()) table.columns[at].format = *requests[at].format;
  }
  apply_declared_kinds(columns);

  table.rows = rows();
  held_ = 0;
  scan(columns, table);
  plan_columns(columns, table.rows, context_.options, layout_.delimiter);

  States pending;
  for (ColumnState& state : columns) {
    if (state.request.skip || state.typed || (state.has_codes && state.column.is_coded())) continue;
    state.column.missing = state.stats.count(Form::missing);
    if (!floats_suffice(state, table.rows)) pending.push_back(&state);
  }
  convert(pending);

  pending.clear();
  for (ColumnState& state : columns) {
    if (state.column.kind != ColumnKind::category) continue;
    if (!state.request.kind) state.column.kind = kind_from_levels(state, table.rows);
    if (!state.column.is_coded() || !state.has_codes) pending.push_back(&state);
  }
  convert(pending);
  revise_all(columns);

  ColumnWarnings warnings(table);
  for (const ColumnState& state : columns) {
    if (state.request.skip) continue;
    Column& column = state.column;
    if (state.request.kind && !state.typed) check_declared_kind(table, state);
    column.declared = state.request.kind.has_value();
    if (state.declared_text) column.kind = ColumnKind::text;
    if (!column.verbatim) warnings.review(state);
    review_column(state, warnings);
    if (column.is_coded() || state.typed) continue;
    column.levels = std::vector<std::string>();
    column.unlisted.reset();
    if (column.kind == ColumnKind::number && !state.request.wide) narrow_if_harmless(column);
  }
  keeps_spelling_.clear();
  for (const Column& column : table.columns) keeps_spelling_.push_back(column.keeps_spelling);
  warnings.finish();
  review_table(table);
  if (table.rows == 0)
    table.warnings.push_back({"no_rows", tr("{}: the table has no rows.", name_)});
  held_ = bytes_held(table);
  return table;
}

Column BatchReader::read_as_category(std::size_t column) {
  Column result{.name = layout_.names.at(column), .kind = ColumnKind::category, .declared = true};
  ColumnState state{column, result, rules_};
  result.keeps_spelling = column < keeps_spelling_.size() && keeps_spelling_[column];
  while (!state.has_codes) convert({&state});
  revise_all({&state, 1});
  held_ -= bytes_held(result);
  return result;
}

/// A column that an option names is marked `declared`, unless its request has another kind.
void BatchReader::apply_declared_kinds(std::span<ColumnState> columns) const {
  std::vector<std::string_view> flags(columns.size());
  const auto declare = [&](const std::vector<std::string>& names, std::string_view flag,
                           ColumnKind kind) {
    for (const std::string& column : names) {
      const std::size_t at = find_column(column, flag);
      if (!flags[at].empty() && flags[at] != flag) {
        fail_usage(tr("column {} is in both {} and {}.", quote(column), flags[at], flag));
      }
      flags[at] = flag;
      if (!columns[at].request.kind) {
        columns[at].request.kind = kind;
        columns[at].declared_text = flag == "--text";
      }
      columns[at].column.declared = columns[at].request.kind == kind;
    }
  };
  declare(context_.options.numeric, "--numeric", ColumnKind::number);
  declare(context_.options.categorical, "--categorical", ColumnKind::category);
  declare(context_.options.text, "--text", ColumnKind::category);
  declare(context_.options.dates, "--dates", ColumnKind::date);
}

void BatchReader::allocate(const States& columns, bool doubles) {
  using Type = StoredCells::Type;
  if (columns.empty()) return;
  const std::size_t count = rows();
  std::uint64_t bytes = 0;
  for (const ColumnState* state : columns) {
    Column& column = state->column;
    held_ -= bytes_held(column);
    column.narrow = {};
    column.wide = {};
    column.codes = {};
    const Type type = column.is_coded() ? Type::codes : doubles ? Type::doubles : Type::floats;
    column.stored = StoredCells{.offset = bytes, .rows = count, .type = type};
    bytes += count * (type == Type::doubles ? sizeof(double) : sizeof(float));
  }
  // Sorting a column, to count its values, takes a double for each row.
  if (!context_.budget.holds(held_ + static_cast<double>(bytes + count * sizeof(double)),
                             part::columns)) {
    const auto file = std::make_shared<system::ScratchFile>(bytes);
    for (const ColumnState* state : columns) state->column.stored->file = file;
    return;
  }
  require_memory(name_, static_cast<double>(bytes));
  held_ += static_cast<double>(bytes);
  for (const ColumnState* state : columns) {
    Column& column = state->column;
    const Type type = column.stored->type;
    column.stored.reset();
    if (type == Type::codes) column.codes = allocate_column<std::int32_t>(count);
    if (type == Type::doubles) column.wide = allocate_column<double>(count);
    if (type == Type::floats) column.narrow = allocate_column<float>(count);
  }
}

std::vector<ColumnWriter> BatchReader::make_writers(const States& columns) {
  allocate(columns, true);
  const auto coded = static_cast<double>(std::ranges::count_if(
      columns, [](const ColumnState* state) { return state->column.is_coded(); }));
  // However many columns share the part, each may list the few thousand that most have at most.
  constexpr double least = 192 << 10;
  double bytes = static_cast<double>(rows() * LevelEncoder::bytes_per_level) + most_text_bytes();
  if (coded > 0 && bytes > least && rows() > LevelEncoder::fewest_listed)
    bytes = std::max(context_.budget.cap(bytes, part::levels / coded), least);

  std::vector<ColumnWriter> writers;
  writers.reserve(columns.size());
  for (ColumnState* state : columns)
    writers.emplace_back(*state, static_cast<std::size_t>(bytes), rows(), layout_.names.size());
  return writers;
}

void BatchReader::revise_all(std::span<ColumnState> columns) {
  for (States pending;; pending.clear()) {
    for (ColumnState& state : columns) {
      const bool revised = revise(state, rows(), context_.options);
      if (revised || (state.column.is_coded() && !state.has_codes)) pending.push_back(&state);
    }
    if (pending.empty()) return;
    convert(pending);
  }
}

void BatchReader::convert(const States& columns) {
  if (columns.empty()) return;
  std::vector<ColumnWriter> writers = make_writers(columns);
  yield_batches(writers);
}

}  // namespace sprat::table
