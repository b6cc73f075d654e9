#include "base/text.h"
#include "commands.h"
#include "learning_watch.h"
#include "report/recorders.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

class Train final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
  }

  int run(report::Console& console) override {
    common.keep_best_on_stop = true;
    check_training_paths(common.json, data_, output_, common);

    LearningWatch watch(console, common.log_steps != "-");
    report::TrainRecorder files(common.log_steps, report_paths(common), program_name(),
                                system::input_name(data_), watch);
    if (common.checkpoint || common.resume) files.keep_log_in_step();
    const TrainResult result = [&] {
      try {
        TrainResult trained = sprat::train(data_, common, &files);
        trained.model.save(output_);
        return trained;
      } catch (const Error& cause) {
        for (const Error& failure : files.finish(cause)) console.show_error(failure);
        throw;
      }
    }();
    const std::vector<Error> failures =
        files.finish(result.report, result.model.summary(), output_);
    for (const Error& failure : failures) {
      console.show_error(
          Error(failure.what(), fmt::format("The model was saved: {}.", printable(output_))));
    }
    if (!failures.empty()) return 1;

    if (common.json) {
      print(report::as_json(result.report, output_));
    } else {
      print_text(report::as_text(result.report, output_),
                 output_ == "-" || common.log_steps == "-" || common.report == "-", common.quiet);
    }
    return 0;
  }

 private:
  std::string data_;
  std::string output_ = "model.sprat";
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace sprat::cli
