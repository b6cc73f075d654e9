// The parts of sprat._core. sprat/_core.pyi describes what they define.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/optimizer.h"
#include "options/option.h"
#include "sprat/sprat.h"
#include "table/reader.h"

namespace sprat::python {

namespace nb = nanobind;

void bind_assess(nb::module_& module);
void bind_batch_form(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_doctor(nb::module_& module);
void bind_frame(nb::module_& module);
void bind_general(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_guard(nb::module_& module);
void bind_model(nb::module_& module);
void bind_options(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_table(nb::module_& module);
void bind_train(nb::module_& module);
void bind_worker(nb::module_& module);

/// _core.Rules.
struct Rules {
  std::vector<graph::Rule> groups;
};

/// torch gives addresses as integers.
template <typename T>
T* at_address(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(*-int-to-ptr)
}

/// A path is bytes, since it need not be UTF-8.
inline std::string as_path(const nb::bytes& path) { return {path.c_str(), path.size()}; }

/// None, unless `source` is a path or a list of them.
inline std::vector<std::string> paths_in(nb::handle source) {
  if (nb::isinstance<nb::bytes>(source)) return {as_path(nb::borrow<nb::bytes>(source))};
  std::vector<std::string> paths;
  if (!nb::isinstance<nb::list>(source)) return paths;
  for (const nb::handle path : source) paths.push_back(as_path(nb::cast<nb::bytes>(path)));
  return paths;
}

/// Nothing, unless `value` is a path.
inline std::optional<std::string> path_in(nb::handle value) {
  if (!nb::isinstance<nb::bytes>(value)) return std::nullopt;
  return as_path(nb::borrow<nb::bytes>(value));
}

/// For a page's subtitle.
inline std::string program_name() { return std::string("sprat ") + version(); }

using Weights = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// From paths, a tuple of a name and a file's contents, or a Frame, which the caller keeps alive.
table::Data as_data(nb::handle source);

/// For a `LanguageScope`, around what a call does outside its `Context`.
Language language_in(const nb::dict& keywords);

/// From the keywords that sprat/_options.py has checked.
options::Arguments as_options(const nb::dict& keywords);

/// A column's format as a tuple of plain values, and the reverse.
nb::tuple format_as_tuple(const table::CellFormat& format);
table::CellFormat format_from_tuple(const nb::tuple& values);

/// A NumPy array that takes over a vector or a Buffer.
template <typename Values>
nb::object as_array(Values values, std::initializer_list<std::size_t> shape) {
  auto kept = std::make_unique<Values>(std::move(values));
  auto* first = kept->data();
  const nb::capsule owner(kept.release(),
                          [](void* own) noexcept { delete static_cast<Values*>(own); });
  return nb::ndarray<nb::numpy, std::remove_pointer_t<decltype(first)>>(first, shape, owner).cast();
}

}  // namespace sprat::python
