#include "doctor/rules/rule.h"

namespace sprat::doctor::python_loop {

constexpr Text title{"A Python loop goes over rows one at a time", "Python 循环在逐行处理数据"};
constexpr Text use_whole_tensors{
    "Work on the whole tensor or array in one call, as in (predicted == labels).sum(). A call "
    "costs about as much for one row as for a thousand.",
    "用一次调用处理整个张量或数组，例如 (predicted == labels).sum()。一次调用处理一行和处理一千行，"
    "开销相差无几。"};
constexpr Text use_whole_batches{
    "Give the model hundreds of rows at once. Most of a call for a few rows is overhead.",
    "每次给模型传入几百行。只传几行时，一次调用的大部分时间都是额外开销。"};

/// The share of its time in torch's Python between a model's layers, and not in a layer's work.
double between_layers(const Suspect& suspect) {
  double seconds = 0;
  for (const Suspect::Stretch& each : suspect.stretches) {
    const std::string file = each.beneath.empty() ? "" : each.beneath.back()->file;
    if (file == "torch.nn.modules.module" || file == "torch.nn.modules.container") {
      seconds += each.seconds;
    }
  }
  return ratio(seconds, suspect.seconds);
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  const bool calls_model = suspect.share_in({"torch.nn.modules.module"}) > 0.5;
  const bool is_in_loop = mentions(line.code, {"for "}) ||
                          (suspect.block != nullptr && suspect.block != suspect.line) ||
                          suspect.caller != nullptr;
  if (suspect.phase == Phase::other && run.lines.knows_learning && calls_model && is_in_loop &&
      between_layers(suspect) > 0.1 && (line.runs == 0 || line.runs >= 8)) {
    return wrong_way(use_whole_batches);
  }

  // A dataset's line runs once for each row anyway, and a deep model's once for each layer.
  double usual = suspect.phase == Phase::learning ? 2 : 1;
  for (const Loader& loader : run.script.loaders) {
    if (suspect.phase == Phase::loading) usual = std::max(usual, loader.batch_size);
  }
  const double each = ratio(suspect.seconds, run.script.steps * line.runs);
  if (line.runs < 32 * usual || each > 300e-6 || suspect.outside) return {};
  // What is made row by row is also differentiated row by row, so that share is only a part.
  if (suspect.phase == Phase::learning) {
    const bool loops = is_in_loop && (!calls_model || between_layers(suspect) > 0.1);
    return loops ? std::optional(Cure{{{use_whole_tensors}}, 0.2}) : std::nullopt;
  }
  return wrong_way(calls_model ? use_whole_batches : use_whole_tensors);
}

const Rule rule{.title = title, .cure_line = cure, .tie_break = 1200};

}  // namespace sprat::doctor::python_loop
