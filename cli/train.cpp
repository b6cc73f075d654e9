#include "base/language.h"
#include "commands.h"
#include "learning_watch.h"
#include "model_output.h"
#include "report/recorders.h"

namespace sprat::cli {
namespace {

void write_out_of_fold(const std::string& path, TrainReport& report, Observer& observer) {
  PredictionWriter writer(path, {}, &observer);
  writer.write(*report.out_of_fold);
  for (Warning& warning : writer.commit()) report.warnings.push_back(std::move(warning));
}

}  // namespace

int run_train(const Arguments& given, report::Console& console) {
  TrainOptions options = given;
  options.out_of_fold_with = given.predicting.with;
  if (!options.out_of_fold && !options.out_of_fold_with.empty())
    fail_usage(tr("in training, --with is for --out-of-fold."), tr("Add --out-of-fold FILE."));
  const std::string model_path = checked_model_path(given);

  LearningWatch watch(console, given.log_steps != "-");
  report::TrainRecorder files(given.log_steps, {given.tensorboard, given.report}, program_name(),
                              table::table_name(given.data), watch);
  if (given.checkpoint || given.resume) files.keep_log_in_step();
  TrainResult result = [&] {
    try {
      TrainResult trained = sprat::train(given.data, options, &files);
      save_trained(trained.model, given, console);
      return trained;
    } catch (const Error& cause) {
      for (const Error& failure : files.finish(cause)) console.show_error(failure);
      throw;
    }
  }();
  std::vector<Error> failures = files.finish(result.report, result.model.summary(), model_path);
  try {
    if (given.out_of_fold_file) write_out_of_fold(*given.out_of_fold_file, result.report, console);
  } catch (const Error& failure) {
    failures.push_back(failure);
  }
  for (const Error& failure : failures) {
    console.show_error(
        Error(failure.what(), tr("The model was saved: {}.", printable(model_path))));
  }
  if (!failures.empty()) return 1;

  if (given.json) {
    print(report::as_json(result.report, model_path));
  } else {
    print_text(report::as_text(result.report, model_path),
               model_path == "-" || given.log_steps == "-" || given.report == "-" ||
                   given.out_of_fold_file == "-",
               given.quiet);
  }
  return 0;
}

}  // namespace sprat::cli
