// _core.assess.
#include "base/language.h"
#include "infer/evaluate.h"

#include <nanobind/stl/string.h>

#include "bindings.h"
#include "options/paths.h"
#include "report/json.h"
#include "report/recorders.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// As JSON.
nb::str assess(const Model& model, nb::handle source, const nb::dict& keywords, nb::handle watch) {
  const LanguageScope language(language_in(keywords));
  const table::Data data = as_data(source);
  auto arguments = as_options(keywords);
  const AssessOptions options = arguments.assess_options();
  const std::optional<std::string>& page = arguments.report;
  arguments.data = paths_in(source);
  check_paths(arguments, {});

  Watcher watcher(watch);
  Assessment result = without_gil([&] {
    Context context(options, &watcher);
    if (!options.importance && !options.explain && !options.threshold && !options.interval)
      return Assessment{infer::evaluate(model.compiled(), data, options.read, context)};
    Assessment assessment = infer::assess(model.compiled(), data, options, context);
    try {
      if (page)
        report::write_assessment(*page, assessment, model.summary(), program_name(), data.name());
    } catch (const Error& failure) {  // That is no reason to lose the scores.
      watcher.on_warning({"not_written", failure.what()});
    }
    return assessment;
  });
  if (!arguments.predicting.explain) result.effects.clear();
  return as_text(report::as_json(result));
}

}  // namespace

void bind_assess(nb::module_& module) { module.def("assess", assess); }

}  // namespace sprat::python
