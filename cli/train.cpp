#include "base/language.h"
#include "commands.h"
#include "learning_watch.h"
#include "model_output.h"
#include "report/recorders.h"

namespace sprat::cli {

int run_train(const Arguments& given, report::Console& console) {
  const std::string model_path = checked_model_path(given);

  LearningWatch watch(console, given.log_steps != "-");
  report::TrainRecorder files(given.log_steps, {given.tensorboard, given.report}, program_name(),
                              table::table_name(given.data), watch);
  if (given.checkpoint || given.resume) files.keep_log_in_step();
  const TrainResult result = [&] {
    try {
      TrainResult trained = sprat::train(given.data, given, &files);
      save_trained(trained.model, given, console);
      return trained;
    } catch (const Error& cause) {
      for (const Error& failure : files.finish(cause)) console.show_error(failure);
      throw;
    }
  }();
  const std::vector<Error> failures =
      files.finish(result.report, result.model.summary(), model_path);
  for (const Error& failure : failures) {
    console.show_error(
        Error(failure.what(), tr("The model was saved: {}.", printable(model_path))));
  }
  if (!failures.empty()) return 1;

  if (given.json) {
    print(report::as_json(result.report, model_path));
  } else {
    print_text(report::as_text(result.report, model_path),
               model_path == "-" || given.log_steps == "-" || given.report == "-", given.quiet);
  }
  return 0;
}

}  // namespace sprat::cli
