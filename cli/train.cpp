#include "base/text.h"
#include "commands.h"
#include "common.h"
#include "learning_flags.h"
#include "paths.h"
#include "report/json.h"
#include "report/summary.h"
#include "report/train_files.h"
#include "report_flags.h"
#include "sprat/sprat.h"
#include "system/files.h"
#include "system/streams.h"

namespace sprat::cli {
namespace {

void declare_checkpoints(const Flags& flags, TrainOptions& options) {
  Flags group = flags.under("Surviving a kill");
  group.value("--checkpoint", "FILE", "Keep saving the run's state here", options.checkpoint,
              &Value::text);
  group.value("--checkpoint-every", "TIME",
              "As in 30s, or 0 for every step [1s, or longer if that costs over 2%]",
              options.checkpoint_every, [](const Value& given) {
                return given.text == "0" || given.text == "0s" ? 0 : given.seconds();
              });
  group.value("--resume", "FILE", "Go on from a checkpoint, given the same data and flags",
              options.resume, &Value::text);
}

/// Passes events on to the console, and listens for Ctrl-C.
class TrainingWatch final : public Observer {
 public:
  TrainingWatch(Console& console, bool with_bar) : console_(console), with_bar_(with_bar) {}

  void on_note(const std::string& topic, const std::string& text) override {
    console_.on_note(topic, text);
  }
  void on_warning(const Warning& warning) override { console_.on_warning(warning); }
  bool should_stop() override { return interrupt_requested(); }

  void on_progress(const Progress& progress, std::span<const double> losses) override {
    // Until now Ctrl-C could simply exit. From here on there are files to leave in good order.
    if (!training_) training_.emplace();
    if (with_bar_) console_.on_progress(progress, losses);
  }

 private:
  Console& console_;
  bool with_bar_;
  std::optional<DeferredInterrupt> training_;
};

class Train final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
    flags.value("--log-steps", "FILE",
                "Write \"epoch step loss\" for each step; - is standard output", log_steps_,
                &Value::text);
    declare_reports(flags, reports_);
    declare_task(flags, common_.options);
    declare_network(flags, common_.options);
    common_.declare_reading(flags);
    common_.declare_running(flags);
    declare_checkpoints(flags, common_.options);
  }

  int run(Console& console) override {
    common_.apply(console);
    const std::string model_path = output_.value_or("model.sprat");
    TrainOptions& options = common_.options;
    options.keep_best_on_stop = true;
    const bool one_checkpoint =
        options.checkpoint && options.resume && same_file(*options.checkpoint, *options.resume);
    check_paths(common_.json,
                {{"the data", data_},
                 {"--init", options.init},
                 {"--resume", one_checkpoint ? std::nullopt : options.resume}},
                {{"the model", model_path},
                 {"--log-steps", log_steps_},
                 {"--report", reports_.page},
                 {"--checkpoint", options.checkpoint}});
    check_tensorboard_folder(reports_, "--checkpoint", options.checkpoint);
    check_tensorboard_folder(reports_, "the model", model_path);
    check_tensorboard_folder(reports_, "--log-steps", log_steps_);

    TrainingWatch watch(console, log_steps_ != "-");
    TrainFiles files(log_steps_, reports_, program_name(), input_name(data_), watch);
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
    const std::vector<Error> failures = files.finish(result, model_path);
    for (const Error& failure : failures) {
      console.show_error(
          Error(failure.what(), fmt::format("The model was saved: {}.", printable(model_path))));
    }
    if (!failures.empty()) return 1;

    if (common_.json) {
      print(as_json(result.report, model_path));
    } else if (model_path != "-" && log_steps_ != "-" && reports_.page != "-") {
      print(as_text(result.report, model_path));
    } else if (!common_.quiet) {
      write_text(stderr, as_text(result.report, model_path));
    }
    return 0;
  }

 private:
  Common common_;
  std::string data_;
  std::optional<std::string> output_;
  std::optional<std::string> log_steps_;
  ReportPaths reports_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace sprat::cli
