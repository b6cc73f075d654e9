// _core.train and _core.tune.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/text.h"
#include "bindings.h"
#include "options/paths.h"
#include "report/json.h"
#include "report/recorders.h"
#include "train/fit.h"
#include "tune/tune.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// What both are called with.
struct Call {
  LanguageScope language;
  table::Data data;
  std::optional<table::Data> validation;
  options::Arguments given;
  Watcher watcher;

  Call(nb::handle source, const std::optional<Weights>& weights, const nb::dict& keywords,
       nb::handle watch)
      : language(language_in(keywords)),
        data(as_data(source)),
        given(as_options(keywords)),
        watcher(watch, Watcher::OnInterrupt::wind_down) {
    if (weights) data.set_weights({weights->data(), weights->size()});
    if (keywords.contains("keep_out_of_fold")) given.out_of_fold = true;
    given.keep_best_on_stop = true;
    given.data = paths_in(source);
    std::vector<options::NamedPath> inputs;
    if (keywords.contains("validation_source"))
      inputs = options::parts_of("--validation", paths_in(keywords["validation_source"]));
    check_paths(given, inputs);
    if (!keywords.contains("validation_source")) return;
    validation = as_data(keywords["validation_source"]);
    given.validation = validation->name();
  }

  const table::Data* validation_data() const { return validation ? &*validation : nullptr; }

  /// A file that fails is no reason to lose the model.
  void warn_not_written(const Error& failure, std::vector<Warning>& warnings) {
    watcher.on_warning(warnings.emplace_back(Warning{"not_written", failure.what()}));
  }
};

/// With the name of each column that may be missed, and why it was left out. Then any
/// predictions out of fold: a matrix of values, and the classes.
nb::tuple result_of(const Model& model, const std::string& report,
                    std::optional<Predictions> out_of_fold) {
  nb::list left_out;
  for (const features::SourceColumn& column : model.data().encoding.columns) {
    if (column.may_be_missed)
      left_out.append(nb::make_tuple(as_text(column.name), as_text(translated(column.reason))));
  }
  if (!out_of_fold) return nb::make_tuple(model, report, left_out, nb::none());
  std::vector<double>& values = out_of_fold->values;
  values.insert(values.end(), out_of_fold->probabilities.begin(), out_of_fold->probabilities.end());
  const std::size_t classes = out_of_fold->classes.size();
  return nb::make_tuple(
      model, report, left_out,
      nb::make_tuple(as_array(std::move(values), {out_of_fold->rows, model.data().target.width()}),
                     as_array(std::move(out_of_fold->classes), {classes})));
}

nb::tuple train(nb::handle source, const std::optional<Weights>& weights, const nb::dict& keywords,
                nb::handle watch) {
  Call call(source, weights, keywords, watch);
  const options::Arguments& given = call.given;
  report::TrainRecorder files(given.log_steps, {given.tensorboard, given.report}, program_name(),
                              call.data.name(), call.watcher);
  if (given.checkpoint || given.resume) files.keep_log_in_step();
  std::optional<Model> model;
  std::optional<Predictions> out_of_fold;
  const std::string report = without_gil([&] {
    training::Fitted fitted;
    try {
      Context context(given, &files);
      fitted = training::fit(call.data, given, context, call.validation_data());
    } catch (const Error& cause) {
      static_cast<void>(files.finish(cause));  // The cause matters more than a file's failure.
      throw;
    } catch (const nb::python_error&) {
      static_cast<void>(files.finish(Error(tr("interrupted."), "", Error::Kind::interrupted)));
      throw;
    }
    model.emplace(std::make_shared<const ModelData>(std::move(fitted.model)));
    out_of_fold = std::move(fitted.report.out_of_fold);
    for (const Error& failure : files.finish(fitted.report, model->summary(), ""))
      call.warn_not_written(failure, fitted.report.warnings);
    try {
      if (given.out_of_fold_file) {
        PredictionWriter writer(*given.out_of_fold_file, {}, &call.watcher);
        writer.write(*out_of_fold);
        writer.commit();
      }
    } catch (const Error& failure) {
      call.warn_not_written(failure, fitted.report.warnings);
    }
    return report::as_json(fitted.report, "", true);
  });
  return result_of(*model, report, std::move(out_of_fold));
}

nb::tuple tune(nb::handle source, const std::optional<Weights>& weights, const nb::dict& keywords,
               nb::handle watch) {
  Call call(source, weights, keywords, watch);
  std::vector<std::string> driver;
  if (call.given.ray_address) {
    for (const nb::bytes& word : nb::cast<std::vector<nb::bytes>>(keywords["ray_driver"]))
      driver.push_back(as_path(word));
  }
  report::TuneRecorder recorder(call.given.report, program_name(), call.data.name(), call.watcher);
  std::optional<Model> model;
  const std::string report = without_gil([&] {
    tuning::Tuned tuned =
        tuning::tune(call.data, call.given, &recorder, driver, call.validation_data());
    model.emplace(std::make_shared<const ModelData>(std::move(tuned.model)));
    try {
      recorder.finish(tuned.report);
    } catch (const Error& failure) {
      call.warn_not_written(failure, tuned.report.warnings);
    }
    return report::as_json(tuned.report, "");
  });
  return result_of(*model, report, std::nullopt);
}

}  // namespace

void bind_train(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("train", train, "source"_a, "weights"_a.none(), "options"_a, "watch"_a);
  module.def("left_out_warning", [](std::vector<std::string> columns, const nb::dict& keywords) {
    const LanguageScope language(language_in(keywords));
    const std::size_t more = columns.size() - std::min<std::size_t>(columns.size(), 5);
    columns.resize(columns.size() - more);
    return tr(
        "left out {}{}. Name such a column in `keep` to use it, or in `ignore` to be rid of this "
        "warning.",
        comma_list(columns), more > 0 ? tr(" and {} more", more) : "");
  });
  module.def("tune", tune, "source"_a, "weights"_a.none(), "options"_a, "watch"_a);
}

}  // namespace sprat::python
