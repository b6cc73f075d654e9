#include "base/language.h"
#include "commands.h"
#include "model_argument.h"

namespace sprat::cli {
namespace {

/// Writes the rows as they come, and returns what `predict_in_blocks` does.
Predictions predict_to_file(const Model& model, const Arguments& given, report::Console& console) {
  std::optional<system::DeferredInterrupt> writing;
  std::optional<system::OutputFile> file;
  std::optional<Warning> escaped;
  // Not before the table has been read, so that a bad one gives no output at all.
  const auto start = [&](const Predictions& first) {
    if (!given.raw_labels) escaped = report::formula_warning(first);
    if (escaped) console.on_warning(*escaped);
    if (given.output.value_or("-") != "-") writing.emplace();
    report::write_prediction_header(first.labels, file.emplace(given.output.value_or("-")));
  };
  const auto take = [&](const Predictions& block) {
    if (!file) start(block);
    report::write_predictions(block, !given.raw_labels, *file);
  };
  Predictions predictions =
      model.predict_in_blocks(given.data, take, given.predict_options(), &console);
  if (!file) start(predictions);
  file->commit();
  if (escaped) predictions.warnings.push_back(*escaped);
  return predictions;
}

}  // namespace

int run_predict(const Arguments& given, report::Console& console) {
  check_paths(given, {{tr("the model"), given.model}, {tr("the data"), given.data}},
              {{tr("the predictions"), given.output, options::FileKind::predictions}});
  const Model model = load_model_argument("predict", given.model, given.data);
  try {
    const Predictions predictions =
        given.json && !given.output ? model.predict(given.data, given.predict_options(), &console)
                                    : predict_to_file(model, given, console);
    if (given.json) print(report::as_json(predictions, given.output));
  } catch (const system::ClosedPipe&) {
    return 0;  // The reader has all the rows that it wants.
  }
  return 0;
}

}  // namespace sprat::cli
