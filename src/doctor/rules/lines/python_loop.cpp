#include "base/text.h"
#include "doctor/rules/rule.h"

namespace sprat::doctor::python_loop {

constexpr Text title{"A Python loop goes over rows one at a time", "Python 循环在逐行处理数据"};
constexpr Text use_whole_tensors{
    "Work on the whole tensor or array in one call, which costs about as much for a thousand rows "
    "as for one. If the result never changes, compute it once before the loop.",
    "用一次调用处理整个张量或数组：处理一千行和处理一行，开销相差无几。如果结果从不改变，就在循环之"
    "前只算一次。"};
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

/// The statements beside it that are repeated with it, and the headers of their loops.
std::vector<std::string_view> neighbours(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  const double indent = suspect.block != nullptr ? suspect.block->indent : line.indent;
  std::vector<std::string_view> found;
  for (const SourceLine& each : run.recording.profile.lines) {
    if (each.file != line.file || std::abs(each.line - line.line) > 8) continue;
    if (each.runs < 32 && (line.runs > 0 || each.indent < indent)) continue;
    for (const std::string_view statement : split(each.code, ';')) found.push_back(trim(statement));
  }
  return found;
}

/// A loop over time, in which each turn needs the last. A running sum is not that, and nor is
/// `x = x.to(device)` where the loop gives `x`.
bool is_recurrent(const Suspect& suspect, const Run& run) {
  const std::vector<std::string_view> statements = neighbours(suspect, run);
  const std::string_view code = suspect.line->code;
  const auto carries_state = [&](std::string_view statement) {
    if (has_word(statement, {".sample(", "multinomial(", "env.step(", "envs.step("})) return true;
    if (!feeds_itself(statement)) return false;
    const std::string target(trim(statement.substr(0, statement.find('='))));
    const std::string_view right = trim(statement.substr(statement.find('=') + 1));
    if (right.starts_with(target + " +") || right.starts_with(target + "+")) return false;
    const auto has_target = [&](std::string_view text) {
      return feeds_itself(target + "=" + std::string(text));
    };
    const auto gives = [&](std::string_view each) {
      return each.starts_with("for ") && has_target(each.substr(0, each.find(" in ")));
    };
    return std::ranges::none_of(statements, gives) &&
           (suspect.phase == Phase::learning || has_target(code.substr(code.find('=') + 1)));
  };
  return std::ranges::any_of(statements, carries_state);
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  const bool calls_model = suspect.share_in({"torch.nn.modules.module"}) > 0.5;
  const bool is_in_loop = mentions(line.code, {"for "}) ||
                          (suspect.block != nullptr && suspect.block != suspect.line) ||
                          suspect.caller != nullptr;
  // A policy's rollout, or a model that writes a word at a time, has no other way.
  const bool acts = suspect.phase == Phase::other && suspect.share_in({"_call_impl"}) > 0.2;
  if (acts && is_recurrent(suspect, run)) return no_fault();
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
