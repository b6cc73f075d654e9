#include "base/text.h"
#include "commands.h"
#include "common.h"
#include "learning_flags.h"
#include "learning_watch.h"
#include "output.h"
#include "paths.h"
#include "report/recorders.h"
#include "report/text.h"
#include "report_flags.h"
#include "sprat/sprat.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

class Tune final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
    flags.value("--trials", "N", "Try this many settings [as many as --time-limit allows]", trials_,
                &Value::whole);
    flags.value("--members", "N", "The most networks in the model [64]", common_.options.members,
                &Value::whole);
    flags.value("--ray", "ADDRESS", "Train on the Ray cluster there: HOST:PORT, ray://... or auto",
                ray_, &Value::text);
    flags.value("--report", "FILE.html", "Write one offline page with the leaderboard and plots",
                page_, &Value::text);
    declare_task(flags, common_.options);
    declare_recipe(flags.under("Settings to hold fixed (the others are searched)"), common_.options,
                   false);
    common_.declare_reading(flags);
    common_.declare_running(
        flags, {.time_limit = "For everything, as in 30s or 5m [60s, or none with --trials]"});
  }

  int run(report::Console& console) override {
    common_.apply(console);
    const std::string model_path = output_.value_or("model.sprat");
    check_paths(common_.json, {{"the data", data_}},
                {{"the model", model_path}, {"--report", page_}});
    TuneOptions options = {common_.options, trials_, ray_};
    options.keep_best_on_stop = true;

    LearningWatch watch(console);
    report::TuneRecorder recorder(page_, program_name(), system::input_name(data_), watch);
    const auto [model, report] = sprat::tune(data_, options, &recorder);
    console.clear_bar();
    model.save(model_path);
    try {
      recorder.finish(report);
    } catch (const Error& failure) {
      throw Error(failure.what(), fmt::format("The model was saved: {}.", printable(model_path)));
    }

    if (common_.json) {
      print(report::as_json(report, model_path));
    } else {
      print_text(report::as_text(report, model_path), model_path == "-" || page_ == "-",
                 common_.quiet);
    }
    return 0;
  }

 private:
  Common common_;
  std::string data_;
  std::optional<std::string> output_;
  std::optional<std::size_t> trials_;
  std::optional<std::string> ray_;
  std::optional<std::string> page_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace sprat::cli
