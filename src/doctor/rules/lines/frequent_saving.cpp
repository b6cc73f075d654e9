#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_saving {

constexpr Text title{"The script saves too often", "保存得太频繁"};
constexpr Text save_less{
    "Save every few minutes, or only when the validation score improves, and without compression.",
    "每隔几分钟保存一次，或者只在验证分数提高时保存，并且不要压缩。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const bool saves = suspect.calls({"save", "dump", ".to_csv", ".to_pickle", ".to_parquet",
                                    ".to_excel", "model_checkpoint", "onnx.export", "fsync"});
  if (!is_repeated(suspect, run) || !saves || suspect.main_call().ends_with("dumps")) return {};
  Cure found = waste(save_less, suspect, run);
  found.explains = {cause::slow_disk};
  return found;
}

// After logging, which saves too.
const Rule rule{.title = title, .cure_line = cure, .tie_break = 1100};

}  // namespace sprat::doctor::frequent_saving
