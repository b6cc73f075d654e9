#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "features/graph_inputs.h"
#include "store/model_file.h"
#include "store/onnx.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

class Export final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("MODEL", "A file from `sprat train` or `sprat tune`", model_);
    flags.value("--onnx", "FILE", "Where to write the ONNX graph; - is standard output", onnx_,
                &Value::text);
  }

  int run(report::Console& console) override {
    if (!onnx_) fail_usage("no file to export to was given.", "Add --onnx FILE.");
    check_paths(common.json, {{"the model", model_}}, {{"--onnx", onnx_}});
    const ModelData model = store::load_model(model_);
    {
      std::optional<system::DeferredInterrupt> writing;
      if (*onnx_ != "-") writing.emplace();
      store::export_onnx(model, *onnx_);
    }
    if (common.json) {
      print(store::describe_export(model, *onnx_) + "\n");
      return 0;
    }
    const features::GraphInputs inputs = features::graph_inputs(model.encoding, model.target);
    const auto note = [&](std::string_view input, const std::vector<std::size_t>& columns) {
      if (columns.empty()) return;
      console.on_note(
          "input", fmt::format("{}: {}", input, quote_list(model.encoding.names_of(columns), 20)));
    };
    note(inputs.wide ? "numbers (float64)" : "numbers (float32)", inputs.numbers);
    note("categories (strings)", inputs.categories);
    if (*onnx_ != "-") print(fmt::format("saved   {}\n", printable(*onnx_)));
    return 0;
  }

 private:
  std::string model_;
  std::optional<std::string> onnx_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace sprat::cli
