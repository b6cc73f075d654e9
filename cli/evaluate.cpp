#include "base/error.h"
#include "commands.h"
#include "common.h"
#include "model_argument.h"
#include "output.h"
#include "paths.h"
#include "report/json.h"
#include "report/recorders.h"
#include "report/text.h"
#include "report_flags.h"
#include "sprat/sprat.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

class Evaluate final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("MODEL", "A file from `sprat train` or `sprat tune`", model_);
    flags.argument("DATA", "A table with the target column; - is standard input", data_);
    Flags group = flags.under("Beyond the scores");
    group.value("--report", "FILE.html", "Write one offline page with plots of the errors", page_,
                &Value::text);
    group.flag("--importance", "Measure what is lost when each column is shuffled",
               [&] { importance_ = true; });
    group.value("--repeats", "N", "Shuffles of each column [5]", repeats_, &Value::whole);
    group.value("--sample", "N", "Shuffle among at most this many rows [10000]", sample_,
                &Value::whole);
    common_.declare_reading(flags);
    common_.declare_running(flags, {.seed = "For the shuffles and samples [0]", .time_limit = ""});
  }

  int run(report::Console& console) override {
    common_.apply(console);
    if (!importance_ && (repeats_ || sample_)) {
      fail_usage(fmt::format("{} is for --importance.", repeats_ ? "--repeats" : "--sample"),
                 "Add --importance.");
    }
    check_paths(common_.json, {{"the model", model_}, {"the data", data_}}, {{"--report", page_}});
    const Model model = load_model_argument("evaluate", model_, data_);
    const Assessment result = importance_ || page_
                                  ? model.assess(data_, assess_options(), &console)
                                  : Assessment{model.evaluate(data_, common_.options, &console)};
    try {
      if (page_)
        report::write_assessment(*page_, result, model.summary(), program_name(),
                                 system::input_name(data_));
    } catch (const Error&) {
      // The scores may have taken long, and standard output is for a run that succeeds.
      system::write_text(stderr, text_of(result));
      throw;
    }
    if (common_.json) {
      print(report::as_json(result.evaluation, result.importance));
    } else {
      print_text(text_of(result), page_ == "-", common_.quiet);
    }
    return 0;
  }

 private:
  AssessOptions assess_options() const {
    AssessOptions options = {common_.options};
    options.importance = importance_;
    options.repeats = repeats_.value_or(options.repeats);
    options.sample = sample_.value_or(options.sample);
    options.seed = common_.options.seed;
    return options;
  }

  static std::string text_of(const Assessment& result) {
    return report::as_text(result.evaluation) +
           (result.importance ? "\n" + report::as_text(*result.importance) : "");
  }

  Common common_;
  std::string model_;
  std::string data_;
  std::optional<std::string> page_;
  bool importance_ = false;
  std::optional<std::size_t> repeats_;
  std::optional<std::size_t> sample_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace sprat::cli
