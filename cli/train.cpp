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

namespace sprat::cli {
namespace {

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
  }

  int run(Console& console) override {
    common_.apply(console);
    const std::string model_path = output_.value_or("model.sprat");
    check_paths(
        common_.json, {{"the data", data_}, {"--init", common_.options.init}},
        {{"the model", model_path}, {"--log-steps", log_steps_}, {"--report", reports_.page}});
    check_tensorboard_folder(reports_, "the model", model_path);
    check_tensorboard_folder(reports_, "--log-steps", log_steps_);

    TrainingWatch watch(console, log_steps_ != "-");
    TrainFiles files(log_steps_, reports_, program_name(), input_name(data_), watch);
    const TrainResult result = [&] {
      try {
        TrainResult trained = sprat::train(data_, common_.options, &files);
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
      std::fputs(as_text(result.report, model_path).c_str(), stderr);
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
