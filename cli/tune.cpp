#include "base/text.h"
#include "commands.h"
#include "learning_watch.h"
#include "report/json.h"
#include "report/recorders.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

class Tune final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
  }

  int run(report::Console& console) override {
    check_paths(common.json, {{"the data", data_}},
                {{"the model", output_}, {"--report", common.report}});
    common.keep_best_on_stop = true;

    LearningWatch watch(console);
    report::TuneRecorder recorder(common.report, program_name(), system::input_name(data_), watch);
    const auto [model, report] = sprat::tune(data_, common, &recorder);
    console.clear_bar();
    model.save(output_);
    try {
      recorder.finish(report);
    } catch (const Error& failure) {
      throw Error(failure.what(), fmt::format("The model was saved: {}.", printable(output_)));
    }

    if (common.json) {
      print(report::as_json(report, output_));
    } else {
      print_text(report::as_text(report, output_), output_ == "-" || common.report == "-",
                 common.quiet);
    }
    return 0;
  }

 private:
  std::string data_;
  std::string output_ = "model.sprat";
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace sprat::cli
