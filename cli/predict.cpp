#include "base/language.h"
#include "commands.h"
#include "model_argument.h"

namespace sprat::cli {
namespace {

/// Writes the rows as they come, and returns what `predict_in_blocks` does.
Predictions predict_to_file(const Model& model, const Arguments& given, report::Console& console) {
  const std::string path = given.output.value_or("-");
  const PredictOptions options = given.predict_options();
  std::optional<system::DeferredInterrupt> writing;
  PredictionWriter writer(path, {given.raw_labels, options.interval.has_value()}, &console);
  // Not before the table has been read, so that a bad one gives no output at all.
  const auto take = [&](const Predictions& block) {
    if (path != "-" && !writing) writing.emplace();
    writer.write(block);
  };
  Predictions predictions = model.predict_in_blocks(given.data, take, options, &console);
  if (predictions.rows == 0) take(predictions);
  for (Warning& warning : writer.commit()) predictions.warnings.push_back(std::move(warning));
  return predictions;
}

}  // namespace

int run_predict(const Arguments& given, report::Console& console) {
  check_paths(given, {{tr("the model"), given.model}},
              {{tr("the predictions"), given.output, options::FileKind::predictions}});
  const Model model = load_model_argument("predict", given.model, given.data[0]);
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
