#include "commands.h"
#include "model_argument.h"

namespace sprat::cli {
namespace {

class Predict final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("MODEL", "A file from `sprat train` or `sprat tune`", model_);
    flags.argument("DATA", "A table; - is standard input", data_);
    flags.value("-o,--output", "FILE", "Where to write the predictions [standard output]", output_,
                &Value::text);
    flags.flag("--raw-labels", "Do not escape labels that a spreadsheet would run as formulas",
               [&] { raw_labels_ = true; });
  }

  int run(report::Console& console) override {
    check_paths(common.json, {{"the model", model_}, {"the data", data_}},
                {{"the predictions", output_}});
    const Model model = load_model_argument("predict", model_, data_);
    const Predictions predictions =
        common.json && !output_ ? model.predict(data_, common, &console) : write(model, console);
    if (common.json) print(report::as_json(predictions, output_));
    return 0;
  }

 private:
  /// Writes the rows as they come, and returns what `predict_in_blocks` does.
  Predictions write(const Model& model, report::Console& console) const {
    std::optional<system::DeferredInterrupt> writing;
    std::optional<system::OutputFile> file;
    std::optional<Warning> escaped;
    // Not before the table has been read, so that a bad one gives no output at all.
    const auto start = [&](const Predictions& first) {
      if (!raw_labels_) escaped = report::formula_warning(first);
      if (escaped) console.on_warning(*escaped);
      if (output_.value_or("-") != "-") writing.emplace();
      report::write_prediction_header(first.labels, file.emplace(output_.value_or("-")));
    };
    const auto take = [&](const Predictions& block) {
      if (!file) start(block);
      report::write_predictions(block, !raw_labels_, *file);
    };
    Predictions predictions = model.predict_in_blocks(data_, take, common, &console);
    if (!file) start(predictions);
    file->commit();
    if (escaped) predictions.warnings.push_back(*escaped);
    return predictions;
  }

  std::string model_;
  std::string data_;
  std::optional<std::string> output_;
  bool raw_labels_ = false;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace sprat::cli
