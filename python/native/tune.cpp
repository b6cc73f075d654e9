// _core.tune.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "../../cli/paths.h"
#include "bindings.h"
#include "report/json.h"
#include "report/recorders.h"
#include "tune/tune.h"
#include "watcher.h"

namespace sprat::python {
namespace {

nb::tuple tune(nb::handle source, const std::optional<Weights>& weights, const nb::dict& keywords,
               nb::handle watch) {
  table::Data data = as_data(source);
  if (weights) data.set_weights({weights->data(), weights->size()});
  auto options = as_options(keywords);
  options.keep_best_on_stop = true;
  std::vector<std::string> driver;
  if (options.ray_address) {
    for (const nb::bytes& word : nb::cast<std::vector<nb::bytes>>(keywords["ray_driver"]))
      driver.push_back(as_path(word));
  }
  cli::check_paths(false, {{"the data", path_in(source)}}, {{"--report", options.report}});

  Watcher watcher(watch, Watcher::OnInterrupt::wind_down);
  report::TuneRecorder recorder(options.report, program_name(), data.name(), watcher);
  Shared model;
  const std::string report = without_gil([&] {
    tuning::Tuned tuned = tuning::tune(data, options, &recorder, driver);
    model.data = std::make_shared<const ModelData>(std::move(tuned.model));
    try {
      recorder.finish(tuned.report);
    } catch (const Error& failure) {  // That is no reason to lose the model.
      watcher.on_warning(
          tuned.report.warnings.emplace_back(Warning{"not_written", failure.what()}));
    }
    return report::as_json(tuned.report, "");
  });
  return nb::make_tuple(model, report);
}

}  // namespace

void bind_tune(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("tune", tune, "source"_a, "weights"_a.none(), "options"_a, "watch"_a);
}

}  // namespace sprat::python
