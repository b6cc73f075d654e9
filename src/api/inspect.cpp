#include "sprat/inspect.h"

#include <algorithm>

#include "runtime/context.h"
#include "table/naming.h"
#include "table/profile.h"
#include "table/reader.h"

namespace sprat {
namespace {

Inspection::Column describe(const table::Table& table, std::size_t index, std::size_t target) {
  const table::Column& column = table.columns[index];
  const std::size_t rows = table.rows;
  const auto reason = table::reason_to_ignore(table, index, table::RowSet(rows), target);
  const table::ColumnSummary contents = table::summarize(column, rows);
  Inspection::Column result = {column.name,    column.kind,       !reason,      reason.value_or(""),
                               column.missing, contents.distinct, contents.mean};
  if (!reason && table::holds_keys(column, rows)) {
    result.kind = ColumnKind::category;
    result.mean.reset();
  }
  if (result.kind == ColumnKind::number) result.decimal = column.format.decimal;
  const std::string unit = column.format.currency + column.format.unit;
  if (result.kind == ColumnKind::number && !unit.empty()) result.unit = unit;
  if (column.kind == ColumnKind::date && column.format.uses_order)
    result.date_order = column.format.date_order;
  return result;
}

/// Counting a column's values takes memory for as long as it lasts.
std::size_t columns_at_once(const table::Table& table, Context& context) {
  double each = 1;
  for (const table::Column& column : table.columns)
    each = std::max(each, static_cast<double>(table::profile_bytes(column, table.rows)));
  const double allowed =
      context.budget().cap(each * static_cast<double>(table.columns.size()), table::part::sample);
  return std::max<std::size_t>(static_cast<std::size_t>(allowed / each), 1);
}

}  // namespace

Inspection inspect(const Paths& path, std::size_t preview_rows, const Options& options,
                   Observer* observer) {
  Context context(options, observer);
  const auto reader =
      table::Data(path).open(options.read, context.pool(), nullptr, context.budget());
  const table::Table table = reader->read();
  context.warn(table.warnings);
  context.poll();

  const table::Layout& layout = reader->layout();
  Inspection result = {table.rows,      layout.has_header,  layout.delimiter,
                       layout.encoding, layout.compression, layout.skipped_lines};
  result.format = layout.format;
  result.files = layout.files;
  if (layout.sheet_count > 0) result.sheet = layout.sheet;
  result.columns.resize(table.columns.size());
  const std::size_t target = table::guess_target(layout.names).columns[0];
  const std::size_t at_once = columns_at_once(table, context);
  for (std::size_t first = 0; first < table.columns.size(); first += at_once) {
    context.poll();
    context.pool().for_each(
        std::min(at_once, table.columns.size() - first), [&](std::size_t index) {
          result.columns[first + index] = describe(table, first + index, target);
        });
  }
  result.preview = reader->preview(preview_rows);
  result.warnings = context.warnings();
  return result;
}

}  // namespace sprat
