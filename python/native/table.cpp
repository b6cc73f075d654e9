// What sprat.read_csv and sprat.torch.CsvDataset are made of.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/arithmetic.h"
#include "bindings.h"
#include "sprat/names.h"
#include "system/scratch_file.h"
#include "table/cells.h"
#include "table/names.h"
#include "table/profile.h"
#include "train/context.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// _core.StoredCells: a column's values on disk.
struct StoredColumn {
  Column column;
};

template <typename T, typename Value>
nb::object as_block(Range rows, const Value& value_of) {
  auto values = Buffer<T>::uninitialized(rows.size());
  for (std::size_t row = rows.begin; row < rows.end; ++row)
    values[row - rows.begin] = static_cast<T>(value_of(row));
  return as_array(std::move(values), {rows.size()});
}

nb::object read_block(const StoredColumn& stored, const nb::slice& wanted) {
  const Column& column = stored.column;
  const auto [start, stop, step, count] = wanted.compute(column.stored->rows);
  if (step != 1) throw nb::value_error("stored cells are read in runs");
  const Range rows = {static_cast<std::size_t>(start), static_cast<std::size_t>(start) + count};
  Cells cells(column, count);
  if (column.is_coded())
    return as_block<std::int32_t>(rows, [&](std::size_t row) { return cells.code(row); });
  const auto number = [&](std::size_t row) { return cells.number(row); };
  return column.is_wide() ? as_block<double>(rows, number) : as_block<float>(rows, number);
}

nb::object values_of(Column& column, std::size_t rows) {
  if (column.stored) return nb::cast(StoredColumn{std::move(column)});
  if (column.is_coded()) return as_array(std::move(column.codes), {rows});
  return column.kind == ColumnKind::date || column.is_wide()
             ? as_array(std::move(column.wide), {rows})
             : as_array(std::move(column.narrow), {rows});
}

/// With `budget`, the table is read within the options' memory, and that is set to its bytes.
nb::tuple read_columns(nb::handle source, const nb::dict& keywords, nb::handle watch,
                       std::size_t* budget) {
  const Data data = as_data(source);
  const Options options = as_options(keywords);
  Watcher watcher(watch);
  bool has_header = false;
  std::vector<std::string> reasons;
  Table table = without_gil([&] {
    Context context(options, &watcher);
    if (budget != nullptr) *budget = context.memory_budget();
    const std::unique_ptr<Reader> reader = data.open(
        options.read, context.pool(), nullptr, budget != nullptr ? context.budget() : Budget());
    has_header = reader->layout().has_header;
    Table read = reader->read();
    context.warn(read.warnings);
    for (const Column& column : read.columns)
      reasons.push_back(reason_to_ignore(column, read.rows).value_or(""));
    return read;
  });

  nb::list columns;
  for (Column& column : table.columns) {
    const nb::tuple levels(nb::cast(column.levels));
    const Column head = {.name = column.name,
                         .kind = column.kind,
                         .missing = column.missing,
                         .declared = column.declared};
    columns.append(nb::make_tuple(head.name, as_text(name_of(head.kind)),
                                  values_of(column, table.rows), levels, head.missing,
                                  reasons[columns.size()], head.declared));
  }
  return nb::make_tuple(as_text(table.name), table.rows, has_header, columns);
}

using ByteRows = nb::ndarray<std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Rows that follow one another in the file are read at once.
void gather(const ScratchFile& file, const Indices& rows, const ByteRows& out) {
  if (rows.size() != out.shape(0)) throw nb::value_error("there must be a row for each index");
  const std::size_t size = out.shape(1);
  const std::int64_t* indices = rows.data();
  for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && indices[end] == indices[end - 1] + 1) ++end;
    file.read(static_cast<std::uint64_t>(indices[first]) * size,
              std::span(out.data() + first * size, (end - first) * size));
  }
}

}  // namespace

void bind_table(nb::module_& module) {
  module.def("read_table", [](nb::handle source, const nb::dict& keywords, nb::handle watch) {
    return read_columns(source, keywords, watch, nullptr);
  });
  module.def("open_table", [](nb::handle source, const nb::dict& keywords, nb::handle watch) {
    std::size_t budget = 0;
    const nb::tuple table = read_columns(source, keywords, watch, &budget);
    return nb::make_tuple(table, budget);
  });
  nb::class_<StoredColumn>(module, "StoredCells").def("__getitem__", read_block);
  nb::class_<ScratchFile>(module, "RowFile")
      .def(nb::init<std::uint64_t>())
      .def("write",
           [](ScratchFile& file, std::uint64_t first, const ByteRows& rows) {
             file.write(first * rows.shape(1), std::span(rows.data(), rows.size()));
           })
      .def("gather", gather);
  module.def("find_column", [](const std::vector<std::string>& names, const std::string& column,
                               const std::string& table, bool has_header) {
    return find_name(names, column, "", table, has_header, true);
  });
}

}  // namespace sprat::python
