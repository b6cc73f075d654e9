#include "base/text.h"
#include "commands.h"
#include "common.h"
#include "learning_flags.h"
#include "paths.h"
#include "report/tune_recorder.h"
#include "report/tune_text.h"
#include "report_flags.h"
#include "sprat/sprat.h"
#include "system/files.h"
#include "system/streams.h"

namespace sprat::cli {
namespace {

/// Passes events on to the console, and listens for Ctrl-C.
class SearchWatch final : public Observer {
 public:
  explicit SearchWatch(Console& console) : console_(console) {}

  void on_note(const std::string& topic, const std::string& text) override {
    console_.on_note(topic, text);
  }
  void on_warning(const Warning& warning) override { console_.on_warning(warning); }
  bool should_stop() override { return interrupt_requested(); }

  void on_search(const SearchProgress& progress) override {
    // Until now Ctrl-C could simply exit. From here on there may be a model to keep.
    if (!searching_) searching_.emplace();
    console_.draw_bar([&](std::size_t width) { return progress_line(progress, width); });
  }

 private:
  Console& console_;
  std::optional<DeferredInterrupt> searching_;
};

class Tune final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "MODEL", "Where to save the model [model.sprat]", output_,
                &Value::text);
    flags.value("--trials", "N", "Try this many settings [as many as --time-limit or 60s allow]",
                trials_, &Value::whole);
    flags.value("--members", "N", "The most networks in the model [64]",
                common_.options.members, &Value::whole);
    flags.value("--ray", "ADDRESS", "Train on the Ray cluster there: HOST:PORT, ray://... or auto",
                ray_, &Value::text);
    flags.value("--report", "FILE.html", "Write one offline page with the leaderboard and plots",
                page_, &Value::text);
    declare_task(flags, common_.options);
    declare_recipe(flags.under("Settings to hold fixed (the others are searched)"), common_.options,
                   false);
    common_.declare_reading(flags);
    common_.declare_running(flags);
  }

  int run(Console& console) override {
    common_.apply(console);
    const std::string model_path = output_.value_or("model.sprat");
    check_paths(common_.json, {{"the data", data_}},
                {{"the model", model_path}, {"--report", page_}});
    TuneOptions options = {common_.options, trials_, ray_};
    options.keep_best_on_stop = true;

    SearchWatch watch(console);
    TuneRecorder recorder(page_, program_name(), input_name(data_), watch);
    const auto [model, report] = sprat::tune(data_, options, &recorder);
    console.clear_bar();
    model.save(model_path);
    try {
      recorder.finish(report);
    } catch (const Error& failure) {
      throw Error(failure.what(), fmt::format("The model was saved: {}.", printable(model_path)));
    }

    if (common_.json) {
      print(as_json(report, model_path));
    } else if (model_path != "-" && page_ != "-") {
      print(as_text(report, model_path));
    } else if (!common_.quiet) {
      write_text(stderr, as_text(report, model_path));
    }
    return interrupt_requested() ? 130 : 0;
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
