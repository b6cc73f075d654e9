#include "base/language.h"
#include "commands.h"
#include "store/model_file.h"
#include "store/onnx.h"
#include "system/files.h"

namespace sprat::cli {

int run_export(const Arguments& given, report::Console& console) {
  if (!given.onnx) fail_usage(tr("no file to export to was given."), tr("Add --onnx FILE."));
  check_paths(given, {{tr("the model"), given.model}});
  const ModelData model = store::load_model(given.model);
  {
    std::optional<system::DeferredInterrupt> writing;
    if (*given.onnx != "-") writing.emplace();
    store::export_onnx(model, *given.onnx);
  }
  if (const std::optional<Warning> warning = store::export_warning(model))
    console.on_warning(*warning);
  if (given.json) {
    print(store::describe_export(model, *given.onnx) + "\n");
    return 0;
  }
  const features::GraphInputs inputs = model.encoding.graph_inputs(model.target.column);
  const auto note = [&](std::string_view input, const std::vector<std::size_t>& columns) {
    if (columns.empty()) return;
    console.on_note(
        "input", tr("{}: {}", translated(input), quote_list(model.encoding.names_of(columns), 20)));
  };
  note(inputs.wide ? "numbers (float64)" : "numbers (float32)", inputs.numbers);
  note("categories (strings)", inputs.categories);
  note("ngrams (float32)", inputs.texts);
  if (*given.onnx != "-") print(tr("saved   {}\n", printable(*given.onnx)));
  return 0;
}

}  // namespace sprat::cli
