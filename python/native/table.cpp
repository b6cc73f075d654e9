// What sprat.read_csv and sprat.torch.CsvDataset are made of.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/arithmetic.h"
#include "bindings.h"
#include "features/target.h"
#include "runtime/context.h"
#include "sprat/names.h"
#include "table/profile.h"
#include "table/reader.h"
#include "table/table.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// _core.StoredCells: a column's values on disk.
struct StoredColumn {
  table::Column column;
};

template <typename T, typename Value>
nb::object as_block(Range rows, const Value& value_of) {
  auto values = Buffer<T>::uninitialized(rows.size());
  for (std::size_t row = rows.begin; row < rows.end; ++row)
    values[row - rows.begin] = static_cast<T>(value_of(row));
  return as_array(std::move(values), {rows.size()});
}

nb::object read_block(const StoredColumn& stored, const nb::slice& wanted) {
  const table::Column& column = stored.column;
  const auto [start, stop, step, count] = wanted.compute(column.stored->rows);
  if (step != 1) throw nb::value_error("stored cells are read in runs");
  const Range rows = {static_cast<std::size_t>(start), static_cast<std::size_t>(start) + count};
  table::Cells cells(column, count);
  if (column.is_coded())
    return as_block<std::int32_t>(rows, [&](std::size_t row) { return cells.code(row); });
  const auto number = [&](std::size_t row) { return cells.number(row); };
  return column.is_wide() ? as_block<double>(rows, number) : as_block<float>(rows, number);
}

nb::object values_of(table::Column& column, std::size_t rows) {
  if (column.stored) return nb::cast(StoredColumn{std::move(column)});
  if (column.is_coded()) return as_array(std::move(column.codes), {rows});
  return column.kind == ColumnKind::date || column.is_wide()
             ? as_array(std::move(column.wide), {rows})
             : as_array(std::move(column.narrow), {rows});
}

/// A table that has been read, and what only the engine can say of it.
struct Reading {
  table::Table table;
  bool has_header = false;
  std::vector<std::string> reasons;
};

Reading finish_reading(table::Table table, const table::Reader& reader, Context& context) {
  context.warn(table.warnings);
  std::vector<std::string> reasons;
  reasons.reserve(table.columns.size());
  for (const table::Column& column : table.columns)
    reasons.push_back(table::reason_to_ignore(column, table.rows).value_or(""));
  return {std::move(table), reader.layout().has_header, std::move(reasons)};
}

nb::tuple as_tuple(Reading reading) {
  table::Table& table = reading.table;
  nb::list columns;
  for (table::Column& column : table.columns) {
    const nb::tuple levels(nb::cast(column.levels));
    const table::Column head = {.name = column.name,
                                .kind = column.kind,
                                .missing = column.missing,
                                .declared = column.declared};
    columns.append(nb::make_tuple(head.name, as_text(name_of(head.kind)),
                                  values_of(column, table.rows), levels, head.missing,
                                  reading.reasons[columns.size()], head.declared));
  }
  return nb::make_tuple(as_text(table.name), table.rows, reading.has_header, columns);
}

nb::tuple read_table(nb::handle source, const nb::dict& keywords, nb::handle watch) {
  const table::Data data = as_data(source);
  const Options options = as_options(keywords);
  Watcher watcher(watch);
  return as_tuple(without_gil([&] {
    Context context(options, &watcher);
    const auto reader = data.open(options.read, context.pool(), nullptr, table::Budget());
    return finish_reading(reader->read(), *reader, context);
  }));
}

/// Reads within the options' memory, and takes the target and its task as training would.
nb::tuple open_table(nb::handle source, const nb::dict& keywords, nb::handle watch) {
  const table::Data data = as_data(source);
  const TrainOptions options = as_options(keywords);
  Watcher watcher(watch);
  std::size_t budget = 0;
  std::size_t target = 0;
  Task task = Task::classification;
  Reading reading = without_gil([&] {
    Context context(options, &watcher);
    budget = context.memory_budget();
    const auto reader = data.open(options.read, context.pool(), nullptr, context.budget());
    std::vector<table::ColumnRequest> requests(reader->layout().names.size());
    target =
        options.target ? reader->find_column(*options.target, "--target") : requests.size() - 1;
    table::Table table = reader->read();
    if (options.task != Task::regression && features::has_worded_class(*reader, table, target)) {
      requests[target].kind = ColumnKind::category;
      table = {};
      table = reader->read(requests);
    }
    task = options.task ? *options.task
                        : features::infer_task(table.columns[target], table.rows).first;
    return finish_reading(std::move(table), *reader, context);
  });
  return nb::make_tuple(as_tuple(std::move(reading)), budget, target, as_text(name_of(task)));
}

}  // namespace

void bind_table(nb::module_& module) {
  module.def("read_table", read_table);
  module.def("open_table", open_table);
  nb::class_<StoredColumn>(module, "StoredCells").def("__getitem__", read_block);
  module.def("find_column", [](const std::vector<std::string>& names, const std::string& column,
                               const std::string& table, bool has_header) {
    return table::find_name(names, column, "", table, has_header, true);
  });
}

}  // namespace sprat::python
