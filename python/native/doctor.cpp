// `sprat.doctor()`: the watcher as a thread of this process, and the forms of its report.
#include "report/doctor.h"
#include "system/environment.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "doctor/watch.h"
#include "options/paths.h"
#include "system/files.h"
#include "watcher.h"

namespace sprat::python {
namespace {

struct DoctorRun {
  doctor::Recording recording;
  Language language;

  report::DoctorReport report() const { return {recording, doctor::diagnose(recording), language}; }
};

void check_outputs(nb::handle save, nb::handle report) {
  options::check_paths({}, {},
                       {{"save", path_in(save), options::FileKind::recording},
                        {"report", path_in(report), options::FileKind::page}});
}

nb::bytes as_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

}  // namespace

void bind_doctor(nb::module_& module) {
  using doctor::BlockWatch;

  module.def("check_doctor_paths", &check_outputs, nb::arg("save").none(),
             nb::arg("report").none());

  nb::class_<DoctorRun>(module, "DoctorRun")
      .def("text", [](const DoctorRun& run) { return as_text(report::as_text(run.report(), {})); })
      .def("json", [](const DoctorRun& run) { return as_text(report::as_json(run.report())); })
      .def("write_json",
           [](const DoctorRun& run, const nb::bytes& path) {
             system::write_file(as_path(path), report::as_json(run.report()));
           })
      .def("write_html", [](const DoctorRun& run, const nb::bytes& path) {
        system::write_file(as_path(path), report::as_html(run.report()));
      });

  nb::class_<BlockWatch>(module, "BlockWatch")
      .def(nb::init<>())
      .def("folder", [](const BlockWatch& watch) { return as_bytes(watch.folder()); })
      .def("variables",
           [](const BlockWatch& watch) {
             nb::dict variables;
             for (const auto& each : watch.variables())
               variables[each.first.c_str()] = as_bytes(each.second);
             return variables;
           })
      .def(
          "finish",
          [](BlockWatch& watch, bool failed, bool interrupted,
             const std::optional<std::string>& lang) {
            const Language language =
                from_name<Language>(lang.value_or("")).value_or(system::language_of_locale());
            const doctor::Ending ending = interrupted ? doctor::Ending{"signal", 130, "SIGINT"}
                                                      : doctor::Ending{"exit", failed ? 1.0 : 0.0};
            return DoctorRun{without_gil([&] { return watch.finish(ending); }), language};
          },
          nb::arg("failed"), nb::arg("interrupted"), nb::arg("lang").none());
}

}  // namespace sprat::python
