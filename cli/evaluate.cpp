#include "base/error.h"
#include "commands.h"
#include "model_argument.h"
#include "report/recorders.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

class Evaluate final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("MODEL", "A file from `sprat train` or `sprat tune`", model_);
    flags.argument("DATA", "A table with the target column; - is standard input", data_);
  }

  int run(report::Console& console) override {
    const bool repeats = common.names.contains("repeats");
    if (!common.assess.importance && (repeats || common.names.contains("sample"))) {
      fail_usage(fmt::format("{} is for --importance.", repeats ? "--repeats" : "--sample"),
                 "Add --importance.");
    }
    check_paths(common.json, {{"the model", model_}, {"the data", data_}},
                {{"--report", common.report}});
    const Model model = load_model_argument("evaluate", model_, data_);
    const Assessment result = common.assess.importance || common.report
                                  ? model.assess(data_, common.assess_options(), &console)
                                  : Assessment{model.evaluate(data_, common, &console)};
    try {
      if (common.report)
        report::write_assessment(*common.report, result, model.summary(), program_name(),
                                 system::input_name(data_));
    } catch (const Error&) {
      // The scores may have taken long, and standard output is for a run that succeeds.
      system::write_text(stderr, text_of(result));
      throw;
    }
    if (common.json) {
      print(report::as_json(result.evaluation, result.importance));
    } else {
      print_text(text_of(result), common.report == "-", common.quiet);
    }
    return 0;
  }

 private:
  static std::string text_of(const Assessment& result) {
    return report::as_text(result.evaluation) +
           (result.importance ? "\n" + report::as_text(*result.importance) : "");
  }

  std::string model_;
  std::string data_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace sprat::cli
