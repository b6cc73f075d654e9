// What sprat.read_csv is made of.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "runtime/context.h"
#include "sprat/names.h"
#include "table/profile.h"
#include "table/reader.h"
#include "table/table.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// Calls `visit` with all the fields but the order of dates.
auto with_fields(auto& format, const auto& visit) {
  return visit(format.decimal, format.uses_order, format.percent, format.times_only, format.groups,
               format.dash_is_zero, format.multipliers, format.unit, format.currency,
               format.last_year, format.utc_offset, format.unmarked, format.digit_pattern);
}

nb::object values_of(table::Column& column, std::size_t rows) {
  if (column.is_coded()) return as_array(std::move(column.codes), {rows});
  return column.kind == ColumnKind::date || column.is_wide()
             ? as_array(std::move(column.wide), {rows})
             : as_array(std::move(column.narrow), {rows});
}

nb::tuple read_table(nb::handle source, const nb::dict& keywords, nb::handle watch) {
  const table::Data data = as_data(source);
  const Options options = as_options(keywords);
  Watcher watcher(watch);
  bool has_header = false;
  std::vector<std::string> reasons;
  table::Table table = without_gil([&] {
    Context context(options, &watcher);
    const auto reader = data.open(options.read, context.pool(), nullptr, table::Budget());
    table::Table read = reader->read();
    context.warn(read.warnings);
    has_header = reader->layout().has_header;
    for (const table::Column& column : read.columns)
      reasons.push_back(table::reason_to_ignore(column, read.rows).value_or(""));
    return read;
  });
  nb::list columns;
  for (table::Column& column : table.columns) {
    columns.append(nb::make_tuple(column.name, as_text(name_of(column.kind)),
                                  values_of(column, table.rows), nb::tuple(nb::cast(column.levels)),
                                  column.missing, reasons[columns.size()], column.declared,
                                  format_as_tuple(column.format)));
  }
  return nb::make_tuple(as_text(table.name), table.rows, has_header, columns);
}

}  // namespace

nb::tuple format_as_tuple(const table::CellFormat& format) {
  return with_fields(format, [&](const auto&... fields) {
    return nb::make_tuple(std::string(name_of(format.date_order)), fields...);
  });
}

table::CellFormat format_from_tuple(const nb::tuple& values) {
  table::CellFormat format;
  format.date_order =
      from_name<DateOrder>(nb::cast<std::string>(values[0])).value_or(format.date_order);
  with_fields(format, [&]<typename... Fields>(Fields&... fields) {
    std::size_t index = 0;
    ((fields = nb::cast<Fields>(values[++index])), ...);
  });
  return format;
}

void bind_table(nb::module_& module) {
  module.def("read_table", read_table);
  module.def("find_column", [](const std::vector<std::string>& names, const std::string& column,
                               const std::string& table, bool has_header) {
    return table::find_name(names, column, "", table, has_header, true);
  });
}

}  // namespace sprat::python
