// sprat._core: the engine, as the Python package calls it.
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "report/json.h"
#include "sprat/sprat.h"
#include "system/library.h"
#include "system/machine.h"
#include "system/python.h"
#include "watcher.h"

namespace sprat::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("sprat._errors")
            .attr("engine_error")(as_text(error.what()), as_text(error.hint()), error.code());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace
}  // namespace sprat::python

NB_MODULE(_core, module) {
  using namespace sprat::python;
  // A daemon thread, or a traceback that the interpreter keeps, may hold a model until exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);

  module.def("version", &sprat::version);
  module.def("usable_cores", &sprat::system::usable_cores);
  module.def("available_memory", &sprat::system::available_memory);
  module.def("set_host_python",
             [](const nb::bytes& program) { sprat::system::set_host_python(as_path(program)); });
  module.def("add_library_folder",
             [](const nb::bytes& folder) { sprat::system::add_library_folder(as_path(folder)); });
  module.def("library_folders", [] {
    nb::list folders;
    for (const std::string& folder : sprat::system::library_folders())
      folders.append(as_text(folder));
    return folders;
  });
  module.def("devices",
             [] { return without_gil([] { return sprat::report::as_json(sprat::devices()); }); });
  bind_frame(module);
  bind_model(module);
  bind_rows(module);
  bind_options(module);
  bind_dataset(module);
  bind_table(module);
  bind_train(module);
  bind_assess(module);
  bind_worker(module);
  bind_guard(module);
  bind_graph(module);
  bind_general(module);
  bind_batch_form(module);
  bind_doctor(module);
}
