#include "base/text.h"
#include "commands.h"
#include "common.h"
#include "learning_flags.h"
#include "learning_watch.h"
#include "output.h"
#include "paths.h"
#include "report/json.h"
#include "report/recorders.h"
#include "report/text.h"
#include "report_flags.h"
#include "sprat/sprat.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

void declare_checkpoints(const Flags& flags, TrainOptions& options) {
  Flags group = flags.under(
      "Checkpoints (to survive a kill, give one file to both --checkpoint and --resume)");
  group.value("--checkpoint", "FILE", "Keep saving the run's state here", options.checkpoint,
              &Value::text);
  group.value("--checkpoint-every", "TIME",
              "Between saves; 0 is every step [1s, or longer if that costs over 2%]",
              options.checkpoint_every, &Value::interval);
  group.value("--resume", "FILE", "Go on from a checkpoint, given the same data and flags",
              options.resume, &Value::text);
}

class Train final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
    flags.value("--log-steps", "FILE",
                "Write \"epoch step loss\" for each step; - is standard output", log_steps_,
                &Value::text);
    declare_task(flags, common_.options);
    declare_network(flags, common_.options);
    declare_checkpoints(flags, common_.options);
    declare_reports(flags, reports_);
    common_.declare_reading(flags);
    common_.declare_running(flags);
  }

  int run(report::Console& console) override {
    common_.apply(console);
    const std::string model_path = output_.value_or("model.sprat");
    TrainOptions& options = common_.options;
    options.keep_best_on_stop = true;
    check_training_paths(common_.json, data_, model_path, options, log_steps_, reports_);

    LearningWatch watch(console, log_steps_ != "-");
    report::TrainFiles files(log_steps_, reports_, program_name(), system::input_name(data_),
                             watch);
    if (options.checkpoint || options.resume) files.keep_log_in_step();
    const TrainResult result = [&] {
      try {
        TrainResult trained = sprat::train(data_, options, &files);
        trained.model.save(model_path);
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
          Error(failure.what(), fmt::format("The model was saved: {}.", printable(model_path))));
    }
    if (!failures.empty()) return 1;

    if (common_.json) {
      print(report::as_json(result.report, model_path));
    } else {
      print_text(report::as_text(result.report, model_path),
                 model_path == "-" || log_steps_ == "-" || reports_.page == "-", common_.quiet);
    }
    return 0;
  }

 private:
  Common common_;
  std::string data_;
  std::optional<std::string> output_;
  std::optional<std::string> log_steps_;
  report::ReportPaths reports_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace sprat::cli
