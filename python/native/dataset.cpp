// What sprat.torch.CsvDataset is made of: the rows that `train --plain` would train on.
#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "bindings.h"
#include "store/model_file.h"
#include "train/fit.h"
#include "watcher.h"

namespace sprat::python {
namespace {

using training::RowStream;
using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Matrix = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// Takes over `rows`, and closes them up so that each has only its first `width` floats.
nb::object as_matrix(Dataset rows, std::size_t width) {
  struct Owner {
    Dataset rows;
    float* data() { return rows.row(0); }
  };
  const std::size_t count = rows.rows();
  for (std::size_t row = 1; row < count; ++row)
    std::memmove(rows.row(0) + row * width, rows.row(row), width * sizeof(float));
  return as_array(Owner{std::move(rows)}, {count, width});
}

/// Of the labels, or none unless all are numbers. A code such as 007 is not.
std::vector<double> label_values(const training::Prepared& prepared) {
  const char decimal = prepared.encoding.columns[prepared.target.column].format.decimal;
  std::vector<double> values;
  for (const std::string& label : prepared.target.labels) {
    const bool padded = label.size() > 1 && label[0] == '0' && table::is_digit(label[1]);
    std::optional<double> value = table::parse_number(label, decimal);
    if (!value) value = table::parse_boolean(label);
    if (!value || padded) return {};
    values.push_back(*value);
  }
  return values;
}

nb::tuple read_dataset(nb::handle source, const nb::dict& keywords, bool standardize,
                       const std::optional<std::string>& like, nb::handle watch) {
  const table::Data data = as_data(source);
  const TrainOptions given = as_options(keywords);
  training::PrepareOptions options = training::prepare_options(given);
  options.plain = true;
  options.standardize = standardize;
  options.shuffle = false;
  options.finds_leaks = false;
  Watcher watcher(watch);
  training::Prepared prepared = without_gil([&] {
    Context context(given, &watcher);
    return like
               ? training::prepare_like(data, store::parse_columns(*like, "like"), options, context)
               : training::prepare(data, options, context);
  });
  const auto with = [&](const auto& rows) {
    return nb::make_tuple(as_text(prepared.name),
                          store::describe_columns(prepared.encoding, prepared.target),
                          label_values(prepared), rows);
  };
  if (prepared.stream) return with(prepared.stream);
  const std::size_t count = prepared.data.rows();
  std::vector<float> targets(count);
  for (std::size_t row = 0; row < count; ++row) targets[row] = prepared.data.target(row);
  return with(nb::make_tuple(as_matrix(std::move(prepared.data), prepared.encoding.inputs.size()),
                             as_array(std::move(targets), {count, 1})));
}

/// Copies the floats from `column` on. Rows that follow one another in the file are read at once.
void gather(const RowStream& stream, const Indices& indices, std::size_t column,
            const Matrix& out) {
  const std::size_t width = out.shape(1);
  if (indices.size() != out.shape(0) || column + width > stream.shape().stride())
    throw nb::value_error("`out` does not suit the rows");
  Dataset run(std::min(indices.size(), stream.window_rows(0)), stream.shape());
  const std::int64_t* rows = indices.data();
  for (std::size_t first = 0, count = 1; first < indices.size(); first += std::exchange(count, 1)) {
    const std::size_t most = std::min(run.rows(), indices.size() - first);
    while (count < most && rows[first + count] == rows[first + count - 1] + 1) ++count;
    const auto start = static_cast<std::size_t>(rows[first]);
    stream.read({start, start + count}, run, 0);
    for (std::size_t row = 0; row < count; ++row)
      std::copy_n(run.row(row) + column, width, out.data() + (first + row) * width);
  }
}

}  // namespace

void bind_dataset(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("read_dataset", read_dataset, "source"_a, "options"_a, "standardize"_a,
             "like"_a.none(), "watch"_a);
  nb::class_<RowStream>(module, "RowStream")
      .def_prop_ro("rows", &RowStream::rows)
      .def_prop_ro("memory", &RowStream::memory)
      .def("window_rows", &RowStream::window_rows)
      .def("gather", gather)
      .def("shuffled_copy",
           [](const RowStream& stream) {
             return training::shuffled_copy(stream, [] {
               if (PyErr_CheckSignals() != 0) throw nb::python_error();
             });
           })
      .def("window",
           [](const RowStream& stream, std::uint64_t epoch, std::size_t first, std::size_t count) {
             Dataset window(count, stream.shape());
             stream.fill_shuffled(epoch, first, window);
             return as_matrix(std::move(window), stream.shape().stride());
           });
}

}  // namespace sprat::python
