#include "table/csv/columns.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "table/cells/column_warnings.h"
#include "table/cells/inference.h"
#include "table/csv/convert.h"
#include "table/csv/survey.h"
#include "table/source/limits.h"
#include "table/table.h"

namespace sprat::table {
namespace {

bool may_be(const ColumnRequest& request, ColumnKind kind) {
  return !request.skip && request.kind.value_or(kind) == kind;
}

/// Gives each column that may turn out numeric its float32 storage.
std::vector<SurveyTask> prepare_survey(const RowIndex& index,
                                       std::span<const ColumnRequest> requests, Table& table) {
  std::vector<SurveyTask> tasks(requests.size());
  std::vector<Column*> numeric;
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    if (may_be(requests[at], ColumnKind::number))
      tasks[at].column = numeric.emplace_back(&table.columns[at]);
    tasks[at].tally = tasks[at].column != nullptr || may_be(requests[at], ColumnKind::date);
  }
  const auto bytes = static_cast<double>(numeric.size() * table.rows * sizeof(float));
  if (numeric.empty() || fits_in_memory(index, bytes)) {
    require_memory(table.name, bytes);
    for (Column* column : numeric) column->narrow = allocate_column<float>(table.rows);
  } else {
    store_on_disk(numeric, table.rows, StoredCells::Type::floats);
  }
  return tasks;
}

/// Whether what the survey stored, with `decimal` as the mark, is the finished column.
bool survey_suffices(const Tally& tally, const ColumnPlan& plan, char decimal, std::size_t rows) {
  const std::size_t marked = tally.count(marked_forms);
  return plan.kind == ColumnKind::number && (plan.format.decimal == decimal || marked == 0) &&
         count_numbers(tally, plan) + tally.count(Form::missing) == rows &&
         !needs_double(tally.least, tally.greatest);
}

}  // namespace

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

Oddities read_columns(const RowIndex& index, std::span<const ColumnRequest> requests,
                      const ReadOptions& options, char decimal, Table& table) {
  const MissingValues missing(options);
  const Survey found = survey(index, prepare_survey(index, requests, table), decimal, missing);
  const std::vector<ColumnPlan> plans =
      plan_columns(found.tallies, requests, table.rows, options, index.body().delimiter);

  std::vector<Strays> strays(plans.size());
  std::vector<Conversion> conversions;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    if (requests[at].skip) continue;
    Column& column = table.columns[at];
    column.kind = plans[at].kind;
    column.format = plans[at].format;
    column.missing = found.tallies[at].count(Form::missing);
    if (requests[at].wide || !survey_suffices(found.tallies[at], plans[at], decimal, table.rows)) {
      conversions.push_back({at, &column, plans[at].booleans, &strays[at], requests[at].needed});
    }
  }
  convert(index, conversions, missing, bytes_held(table));

  // Some kinds can be told only from a column's distinct values.
  std::vector<Conversion> again;
  for (const Conversion& conversion : conversions) {
    const std::size_t at = conversion.position;
    Column& column = *conversion.column;
    if (column.kind != ColumnKind::category) continue;
    const bool open = !requests[at].kind;
    if (open && (is_numbers_with_placeholders(column, found.tallies[at], plans[at], table.rows) ||
                 is_timestamps(column, found.tallies[at], table.rows))) {
      column.kind = ColumnKind::number;
    } else if (open && is_free_text(column, table.rows)) {
      column.kind = ColumnKind::text;
    }
    if (!column.is_coded() || conversion.needed) again.push_back(conversion);
  }
  convert(index, again, missing, bytes_held(table));

  ColumnWarnings warnings(table);
  for (std::size_t at = 0; at < plans.size(); ++at) {
    if (requests[at].skip) continue;
    Column& column = table.columns[at];
    if (requests[at].kind) check_declared_kind(table, column, strays[at], column.declared);
    column.declared = requests[at].kind.has_value();
    warnings.review(column, found.tallies[at], plans[at], strays[at]);
    if (column.kind == ColumnKind::number && !requests[at].wide) narrow_if_harmless(column);
  }
  warnings.finish();
  return found.oddities;
}

}  // namespace sprat::table
