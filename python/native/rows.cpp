// One row of Python's scalars, predicted with no table in between.
#include <algorithm>

#include "bindings.h"
#include "infer/compiled.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// Letting other threads run, and then waiting for them, takes longer than fewer products do.
constexpr double products_worth_the_gil = 5e5;

/// As sprat/_columns.py would have it. `kept` owns any text that is made on the way.
std::optional<Cell> as_cell(nb::handle value, std::vector<nb::object>& kept) {
  if (PyFloat_Check(value.ptr()) != 0) return PyFloat_AS_DOUBLE(value.ptr());
  if (value.is_none()) return Cell();
  if (PyUnicode_Check(value.ptr()) != 0) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
    if (text != nullptr) return std::string_view(text, static_cast<std::size_t>(size));
    PyErr_Clear();
    return std::nullopt;
  }
  const std::string_view type = Py_TYPE(value.ptr())->tp_name;
  if (type == "bool" || type.starts_with("numpy.bool"))
    return PyObject_IsTrue(value.ptr()) != 0 ? "True" : "False";
  if (type == "datetime.date" || type == "datetime.datetime" || type == "Timestamp") {
    std::optional<Cell> cell = as_cell(kept.emplace_back(nb::str(value)), kept);
    if (cell) table::take_suffix(cell->text, " 00:00:00");
    return cell;
  }
  if (type != "int" && type != "numpy.float32" && !type.starts_with("numpy.int") &&
      !type.starts_with("numpy.uint"))
    return std::nullopt;
  const double number = PyFloat_AsDouble(value.ptr());
  const bool failed = PyErr_Occurred() != nullptr;
  PyErr_Clear();
  return failed || std::abs(number) >= 1e15 ? std::nullopt : std::optional<Cell>(number);
}

/// A matrix of one row, or None if the row needs a table's reader or would draw a warning.
nb::object predict_row(const Model& model, const nb::tuple& values) {
  if (values.size() != model.inputs().size()) return nb::none();
  std::vector<nb::object> kept;
  std::vector<Cell> cells;
  cells.reserve(values.size());
  for (const nb::handle value : values) {
    const std::optional<Cell> cell = as_cell(value, kept);
    if (!cell) return nb::none();
    cells.push_back(*cell);
  }
  std::vector<double> result;
  const auto predict = [&] {
    return model.compiled().predict_row(
        cells, [&](std::span<const double> own) { result.assign(own.begin(), own.end()); });
  };
  double products = 0;
  for (const Bag& bag : model.data().bags)
    products += bag.network.products_per_row() * static_cast<double>(bag.members.size());
  if ((products < products_worth_the_gil ? predict() : without_gil(predict)) !=
      features::RowStatus::usual)
    return nb::none();
  const std::size_t width = result.size();
  return as_array(std::move(result), {1, width});
}

}  // namespace

void bind_rows(nb::module_& module) {
  module.def("predict_row", predict_row);
  module.def("matched_by_position", [](const nb::str& table, bool has_header) {
    const Warning warning = features::matched_by_position(table.c_str(), has_header, true);
    return nb::make_tuple(as_text(warning.code), as_text(warning.message));
  });
}

}  // namespace sprat::python
