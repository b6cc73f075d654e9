// _core.train.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "../../cli/paths.h"
#include "bindings.h"
#include "report/json.h"
#include "report/recorders.h"
#include "train/fit.h"
#include "watcher.h"

namespace sprat::python {
namespace {

nb::tuple train(nb::handle source, const std::optional<Weights>& weights, const nb::dict& keywords,
                nb::handle watch) {
  table::Data data = as_data(source);
  if (weights) data.set_weights({weights->data(), weights->size()});
  auto options = as_options(keywords);
  options.keep_best_on_stop = true;
  cli::check_training_paths(false, path_in(source), std::nullopt, options);

  Watcher watcher(watch, Watcher::OnInterrupt::wind_down);
  report::TrainRecorder files(options.log_steps, cli::report_paths(options), program_name(),
                              data.name(), watcher);
  if (options.checkpoint || options.resume) files.keep_log_in_step();
  Shared model;
  const std::string report = without_gil([&] {
    training::Fitted fitted;
    try {
      Context context(options, &files);
      fitted = training::fit(data, options, context);
    } catch (const Error& cause) {
      static_cast<void>(files.finish(cause));  // The cause matters more than a file's failure.
      throw;
    } catch (const nb::python_error&) {
      static_cast<void>(files.finish(Error("interrupted.", "", Error::Kind::interrupted)));
      throw;
    }
    model.data = std::make_shared<const ModelData>(std::move(fitted.model));
    // A file that fails is no reason to lose the model.
    for (const Error& failure : files.finish(fitted.report, Model(model.data).summary(), ""))
      watcher.on_warning(
          fitted.report.warnings.emplace_back(Warning{"not_written", failure.what()}));
    return report::as_json(fitted.report, "", true);
  });
  return nb::make_tuple(model, report);
}

}  // namespace

void bind_train(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("train", train, "source"_a, "weights"_a.none(), "options"_a, "watch"_a);
}

}  // namespace sprat::python
