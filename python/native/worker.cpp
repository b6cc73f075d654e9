// _core.Worker.
#include "tune/worker.h"

#include <nanobind/stl/string.h>

#include "bindings.h"
#include "gil.h"

namespace sprat::python {

void bind_worker(nb::module_& module) {
  using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  using tuning::Worker;
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<std::string>())
      .def_prop_ro("device", &Worker::description)
      .def("load",
           [](Worker& worker, const Bytes& table) {
             without_gil([&] {
               worker.load({reinterpret_cast<const char*>(table.data()), table.size()});
             });
           })
      .def("run",
           [](const Worker& worker, std::uint64_t request, const nb::bytes& packed,
              std::size_t threads, double seconds) {
             const std::string_view batch(packed.c_str(), packed.size());
             const std::string result =
                 without_gil([&] { return worker.run(request, batch, threads, seconds); });
             return nb::bytes(result.data(), result.size());
           })
      .def("abandon", &Worker::abandon);
}

}  // namespace sprat::python
