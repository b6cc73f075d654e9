#include "base/language.h"
#include "commands.h"
#include "model_argument.h"
#include "report/recorders.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

std::string text_of(const Assessment& result) {
  return report::as_text(result.evaluation) +
         (result.effects.empty() ? "" : "\n" + report::as_text(result.effects)) +
         (result.importance ? "\n" + report::as_text(*result.importance) : "");
}

}  // namespace

int run_evaluate(const Arguments& given, report::Console& console) {
  const bool repeats = given.named.contains("repeats");
  if (!given.assess.importance && (repeats || given.named.contains("sample"))) {
    fail_usage(tr("{} is for --importance.", repeats ? "--repeats" : "--sample"),
               tr("Add --importance."));
  }
  check_paths(given, {{tr("the model"), given.model}});
  const Model model = load_model_argument("evaluate", given.model, given.data[0]);
  Assessment result = given.assess.importance || given.predicting.explain || given.report ||
                              given.threshold || given.predicting.interval
                          ? model.assess(given.data, given.assess_options(), &console)
                          : Assessment{model.evaluate(given.data, given, &console)};
  try {
    if (given.report)
      report::write_assessment(*given.report, result, model.summary(), program_name(),
                               table::table_name(given.data));
  } catch (const Error&) {
    // The scores may have taken long, and standard output is for a run that succeeds.
    system::write_text(stderr, text_of(result));
    throw;
  }
  if (!given.predicting.explain) result.effects.clear();
  if (given.json) {
    print(report::as_json(result));
  } else {
    print_text(text_of(result), given.report == "-", given.quiet);
  }
  return 0;
}

}  // namespace sprat::cli
