// _core.Frame: sprat/_frames.py fills one with borrowed arrays and Arrow streams.
#include "table/frame.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>

#include "bindings.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// Keeps an array's memory in place for as long as the frame lives.
const Py_buffer& borrow(nb::handle array, table::Frame& frame) {
  const std::shared_ptr<Py_buffer> view(new Py_buffer{}, [](Py_buffer* own) {
    PyBuffer_Release(own);
    delete own;
  });
  if (PyObject_GetBuffer(array.ptr(), view.get(), PyBUF_STRIDES) != 0) throw nb::python_error();
  frame.owners.push_back(view);
  return *view;
}

table::Array numbers_of(nb::handle array, const Py_buffer& view) {
  // NumPy's codes, in the order of NumberType.
  constexpr auto codes = std::to_array<std::string_view>(
      {"i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"});
  const nb::object dtype = array.attr("dtype");
  const auto code = nb::cast<std::string>(dtype.attr("str")).substr(1);
  const auto* found = std::ranges::find(codes, code == "b1" ? "u1" : code);
  if (found == codes.end() || !nb::cast<bool>(dtype.attr("isnative")) || view.ndim < 1)
    throw nb::type_error("expected an array of native numbers");
  return {static_cast<std::size_t>(view.shape[0]),
          table::Numbers{static_cast<table::NumberType>(found - codes.begin()),
                         static_cast<const std::byte*>(view.buf), view.strides[0]},
          code == "b1" ? table::LogicalType::boolean : table::LogicalType::plain};
}

void add_numbers(table::Frame& frame, std::string name, nb::handle values, nb::handle present,
                 bool dates, double factor, double divisor) {
  table::Array array = numbers_of(values, borrow(values, frame));
  if (dates) array.type = table::LogicalType::date;
  auto& numbers = std::get<table::Numbers>(array.cells);
  numbers.factor = factor;
  numbers.divisor = divisor;
  if (!present.is_none()) {
    const Py_buffer& bits = borrow(present, frame);
    if (8 * static_cast<std::size_t>(bits.len) < array.rows)
      throw nb::value_error("the mask is shorter than the column");
    numbers.present.bytes = static_cast<const std::uint8_t*>(bits.buf);
  }
  frame.columns.push_back({std::move(name), {array}});
}

/// The column that was added last has times in UTC, and these are the offsets of their own clocks.
void set_offsets(table::Frame& frame, nb::handle offsets) {
  const Py_buffer& view = borrow(offsets, frame);
  const table::Array given = numbers_of(offsets, view);
  if (frame.columns.empty() || given.rows != frame.columns.back().rows() ||
      std::get<table::Numbers>(given.cells).type != table::NumberType::i32 ||
      PyBuffer_IsContiguous(&view, 'C') == 0)
    throw nb::value_error("expected an int32 for each row of the last column");
  for (table::Array& chunk : frame.columns.back().chunks) {
    auto& numbers = std::get<table::Numbers>(chunk.cells);
    numbers.zoned = true;
    numbers.offsets = static_cast<const std::int32_t*>(view.buf) + chunk.first_row;
  }
}

void add_matrix(table::Frame& frame, nb::handle values) {
  const Py_buffer& view = borrow(values, frame);
  if (view.ndim != 2) throw nb::type_error("expected two dimensions");
  const table::Array first = numbers_of(values, view);
  for (Py_ssize_t column = 0; column < view.shape[1]; ++column) {
    table::Array array = first;
    std::get<table::Numbers>(array.cells).first += column * view.strides[1];
    frame.columns.push_back({"", {array}});
  }
}

using Codes = nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void add_strings(table::Frame& frame, std::string name, const std::string& type,
                 const nb::list& dictionary, const Codes& indices) {
  const auto entries = std::make_shared<std::vector<std::string>>();
  for (const nb::handle entry : dictionary) entries->push_back(as_path(nb::cast<nb::bytes>(entry)));
  const auto codes =
      std::make_shared<std::vector<std::int32_t>>(indices.data(), indices.data() + indices.size());
  if (!codes->empty() && std::cmp_greater_equal(std::ranges::max(*codes), entries->size()))
    throw nb::value_error("a code is beyond the categories");
  const table::Strings strings = table::dictionary_strings(
      table::plain_strings({}, [=](std::size_t at) { return std::string_view((*entries)[at]); }),
      entries->size(), [=](std::size_t row) { return (*codes)[row]; });
  const auto logical = type == "labels"       ? table::LogicalType::label
                       : type == "categories" ? table::LogicalType::category
                                              : table::LogicalType::plain;
  frame.columns.push_back({std::move(name), {{codes->size(), strings, logical}}});
}

ArrowArrayStream& as_stream(nb::handle capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return *static_cast<ArrowArrayStream*>(stream);
}

std::size_t add_arrow(table::Frame& frame, nb::handle capsule,
                      const std::optional<std::string>& name) {
  ArrowArrayStream& stream = as_stream(capsule);
  const std::size_t before = frame.columns.size();
  // The producer may compute its batches on threads that need the GIL.
  const std::size_t rows =
      without_gil([&] { return table::add_arrow_stream(stream, frame, name.has_value()); });
  if (name) frame.columns.at(before).name = *name;
  return rows;
}

}  // namespace

table::Data as_data(nb::handle source) {
  if (const std::vector<std::string> paths = paths_in(source); !paths.empty()) return paths;
  if (nb::isinstance<nb::tuple>(source)) {
    const auto contents = nb::cast<nb::bytes>(source[1]);
    return {nb::cast<std::string>(source[0]), {contents.c_str(), contents.size()}};
  }
  if (nb::isinstance<nb::capsule>(source)) return {"data", as_stream(source)};
  return nb::cast<const table::Frame&>(source);
}

void bind_frame(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<table::Frame>(module, "Frame")
      .def("__init__",
           [](table::Frame* self, std::string name) { new (self) table::Frame{std::move(name)}; })
      .def_ro("name", &table::Frame::name)
      .def_rw("rows", &table::Frame::rows)
      .def_rw("has_names", &table::Frame::has_names)
      .def_rw("declares_numbers", &table::Frame::declares_numbers)
      .def_prop_ro("names",
                   [](const table::Frame& frame) {
                     nb::list names;
                     for (const table::FrameColumn& column : frame.columns)
                       names.append(as_text(column.name));
                     return names;
                   })
      .def("rename", [](table::Frame& frame, std::size_t column,
                        std::string name) { frame.columns.at(column).name = std::move(name); })
      .def("add_numbers", add_numbers, "name"_a, "values"_a, "present"_a = nb::none(),
           "dates"_a = false, "factor"_a = 1.0, "divisor"_a = 1.0)
      .def("set_offsets", set_offsets)
      .def("set_format",
           [](table::Frame& frame, const nb::tuple& format) {
             frame.columns.at(frame.columns.size() - 1).format = format_from_tuple(format);
           })
      .def("set_stored_type",
           [](table::Frame& frame, std::string type) {
             frame.columns.at(frame.columns.size() - 1).stored_type = std::move(type);
           })
      .def("add_matrix", add_matrix)
      .def("add_strings", add_strings)
      .def("add_unreadable",
           [](table::Frame& frame, std::string name, std::string contents) {
             frame.columns.push_back(
                 {std::move(name), {{0, table::Unsupported{std::move(contents)}}}});
           })
      .def("add_arrow", add_arrow, "stream"_a, "name"_a = nb::none());
}

}  // namespace sprat::python
