#include "base/language.h"
#include "commands.h"
#include "learning_watch.h"
#include "model_output.h"
#include "report/json.h"
#include "report/recorders.h"

namespace sprat::cli {

int run_tune(const Arguments& given, report::Console& console) {
  const std::string model_path = checked_model_path(given);

  LearningWatch watch(console);
  report::TuneRecorder recorder(given.report, program_name(), table::table_name(given.data), watch);
  const auto [model, report] = sprat::tune(given.data, given, &recorder);
  console.clear_bar();
  save_trained(model, given, console);
  try {
    recorder.finish(report);
  } catch (const Error& failure) {
    throw Error(failure.what(), tr("The model was saved: {}.", printable(model_path)));
  }

  if (given.json) {
    print(report::as_json(report, model_path));
  } else {
    print_text(report::as_text(report, model_path), model_path == "-" || given.report == "-",
               given.quiet);
  }
  return 0;
}

}  // namespace sprat::cli
