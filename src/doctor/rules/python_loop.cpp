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
    const bool is_between =
        !each.beneath.empty() && each.beneath.back()->file == "torch.nn.modules.module";
    seconds += is_between ? each.seconds : 0;
  }
  return ratio(seconds, suspect.seconds);
}

/// A loop over time, in which each turn needs the last. A running sum is not that.
bool is_recurrent(const Suspect& suspect, const Run& run) {
  return std::ranges::any_of(run.recording.profile.lines, [&](const SourceLine& each) {
    const std::string target = each.code.substr(0, each.code.find(" = "));
    const bool sums = each.code.starts_with(target + " = " + target + " + ");
    return each.learns && each.runs >= 32 && each.file == suspect.line->file && !sums &&
           feeds_itself(each.code);
  });
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  const bool calls_model = suspect.share_in({"torch.nn.modules.module"}) > 0.5;
  const bool is_in_loop = mentions(line.code, {"for "}) ||
                          (suspect.block != nullptr && suspect.block != suspect.line) ||
                          suspect.caller != nullptr;
  if (suspect.phase == Phase::other && run.lines.knows_learning && calls_model && is_in_loop &&
      between_layers(suspect) > 0.06 && (line.runs == 0 || line.runs >= 8)) {
    return wrong_way(use_whole_batches);
  }

  // A dataset's line runs once for each row anyway, and a deep model's once for each layer.
  double usual = suspect.phase == Phase::learning ? 2 : 1;
  for (const Loader& loader : run.script.loaders) {
    if (suspect.phase == Phase::loading) usual = std::max(usual, loader.batch_size);
  }
  const double each = ratio(suspect.seconds, run.script.steps * line.runs);
  if (line.runs < 32 * usual || each > 300e-6 || suspect.outside) return {};
  if (suspect.phase == Phase::learning) {
    if (!is_in_loop || is_recurrent(suspect, run) ||
        (calls_model && between_layers(suspect) < 0.06))
      return {};
    // What is made row by row is also differentiated row by row, which takes longer still.
    return Cure{.fix = {{use_whole_tensors}}, .least_share = 0.12, .saves_all = true};
  }
  return wrong_way(calls_model ? use_whole_batches : use_whole_tensors);
}

const Rule rule{.title = title, .cure_line = cure, .tie_break = 1200};

}  // namespace sprat::doctor::python_loop
