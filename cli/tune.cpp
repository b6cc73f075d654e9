#include "commands.h"
#include "learning_watch.h"
#include "report/json.h"
#include "report/recorders.h"
#include "system/files.h"

namespace sprat::cli {

int run_tune(const Arguments& given, report::Console& console) {
  const std::string model_path = given.output.value_or("model.sprat");
  check_paths(given, {{"the data", given.data}}, {{"the model", model_path}});

  LearningWatch watch(console);
  report::TuneRecorder recorder(given.report, program_name(), system::input_name(given.data),
                                watch);
  const auto [model, report] = sprat::tune(given.data, given, &recorder);
  console.clear_bar();
  model.save(model_path);
  try {
    recorder.finish(report);
  } catch (const Error& failure) {
    throw Error(failure.what(), fmt::format("The model was saved: {}.", printable(model_path)));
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
