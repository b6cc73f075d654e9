// What every finding about a slow line says, whichever rule knows its cure.
#include <cctype>

#include "base/text.h"
#include "doctor/rules/rule.h"

namespace sprat::doctor {

constexpr Text line_share{"This line takes {0:%} of the loop.", "这一行占训练循环的 {0:%}。"};
constexpr Text line_waited_for{
    "The loop spends {0:%} of its time waiting for a loader's workers to run this line.",
    "训练循环有 {0:%} 的时间在等待加载器的工作进程执行这一行。"};
constexpr Text line_decides{
    "This line decides how often line {0:i} of {1} runs. That line, with its block, takes {2:%} of "
    "the loop.",
    "这一行决定 {1} 第 {0:i} 行的执行频率。那一行连同所在的代码块占训练循环的 {2:%}。"};
constexpr Text line_outside{
    "This line takes {0:s}, which is {1:%} of the whole run, and is not repeated with the steps.",
    "这一行耗时 {0:s}，占整个运行的 {1:%}，它不随训练步重复执行。"};
constexpr Text line_block{"It is within the block at line {0:i} of {1}, which takes {2:%}.",
                          "它位于 {1} 第 {0:i} 行的代码块之内，整个代码块占 {2:%}。"};
constexpr Text line_calls{"Most of that is in {0}.", "其中大部分用在 {0}。"};
constexpr Text line_caller{"It is reached from line {0:i} of {1}.", "它由 {1} 的第 {0:i} 行调用。"};
constexpr Text line_repeats{"It runs {0:time} a step, for {1:s} in all.",
                            "它每步执行 {0:n} 次，合计 {1:s}。"};
constexpr Text line_each_batch{"It runs for every batch, and costs the loop {0:s} each time.",
                               "每个批次都要执行它，每次让训练循环多花 {0:s}。"};
constexpr Text line_each_step{"It runs in every step, for {0:s}.", "它每一步都执行，每次 {0:s}。"};
constexpr Text line_some_steps{"It runs about every {0:step}, for {1:s}.",
                               "它大约每 {0:n} 步执行一次，每次 {1:s}。"};
constexpr Text line_seen{"It was seen {0:time}.", "共观测到它 {0:n} 次。"};
constexpr Text line_grows{
    "Its cost grows, from {0:s} a step early in the loop to {1:s} late in it.",
    "它的开销在增长：循环前期每步 {0:s}，后期每步 {1:s}。"};
constexpr Text line_is_steady{"Its cost does not grow.", "它的开销没有增长。"};

namespace {

Sentence how_often(const Suspect& suspect, const Run& run) {
  const double steps = run.script.steps;
  const double apart = run.lines.steps_apart(suspect);
  const double each = ratio(suspect.seconds, steps);
  double batches = 0;
  for (const Loader& loader : run.script.loaders) batches = std::max(batches, loader.batches);
  if (suspect.phase == Phase::loading && batches > 0 && (suspect.line->runs < 2 || steps == 0)) {
    return {line_each_batch, {suspect.seconds / batches}};
  }
  if (apart == 0) return {line_seen, {suspect.line->visits}};
  if (apart >= 1.5) return {line_some_steps, {apart, each * apart}};
  if (suspect.line->runs >= 8) return {line_repeats, {suspect.line->runs, each}};
  return {line_each_step, {each}};
}

std::vector<Sentence> evidence_in_loop(const Suspect& suspect, const Run& run) {
  const double share = ratio(suspect.seconds, run.lines.seconds);
  const double block = ratio(suspect.block_seconds, run.lines.seconds);
  std::vector<Sentence> said = {{suspect.in_worker ? line_waited_for : line_share, {share}}};
  if (const std::string call = suspect.main_call(); !call.empty())
    said.push_back({line_calls, {call}});
  if (block > share + 0.05) {
    said.push_back({line_block, {suspect.block->line, suspect.block->file, block}});
  }
  if (suspect.caller != nullptr) {
    said.push_back({line_caller, {suspect.caller->line, suspect.caller->file}});
  }
  if (suspect.is_job) return said;
  said.push_back(how_often(suspect, run));
  if (const auto growth = run.lines.growth(suspect); growth && growth->grows) {
    said.push_back({line_grows, {growth->early, growth->late}});
  } else if (growth && block < share + 0.05 && growth->late < 1.3 * growth->early) {
    said.push_back({line_is_steady});
  }
  return said;
}

/// Setting up is rightly slow, so it counts only where it is most of the run.
std::optional<Finding> finding_outside(const Suspect& suspect, const Run& run, const Cure& cure) {
  const double share = ratio(suspect.seconds, run.recording.seconds);
  const bool waits_for_user = suspect.calls({"pyplot.show", "getpass", "pdb.", "input("});
  if (share < 0.5 || suspect.seconds < 2 || waits_for_user || suspect.phase != Phase::other)
    return {};
  Finding finding{.severity = Severity::warning,
                  .evidence = {{line_outside, {suspect.seconds, share}}},
                  .fix = cure.fix,
                  .place = suspect.place(),
                  .saving = Saving{suspect.seconds, true}};
  if (const std::string call = suspect.main_call(); !call.empty()) {
    finding.evidence.push_back({line_calls, {call}});
  }
  return finding;
}

}  // namespace

bool feeds_itself(std::string_view code) {
  const std::size_t equals = code.find('=');
  const std::string_view target = trim(code.substr(0, equals));
  const auto is_word_at = [&](std::size_t at) {
    return at < code.size() &&
           (std::isalnum(static_cast<unsigned char>(code[at])) != 0 || code[at] == '_');
  };
  if (target.empty()) return false;
  for (std::size_t at = code.find(target, equals); at != code.npos;
       at = code.find(target, at + 1)) {
    if (!is_word_at(at - 1) && !is_word_at(at + target.size())) return true;
  }
  return false;
}

std::optional<Finding> line_finding(const Suspect& suspect, const Run& run, const Cure& cure) {
  if (is_once(suspect, run)) return finding_outside(suspect, run, cure);
  const double seconds = run.loop > 0 ? run.exposed(suspect.block_seconds) : suspect.block_seconds;
  const double share = ratio(seconds, run.lines.seconds);
  if (share < cure.least_share || !is_noticeable(run, seconds)) return {};

  Finding finding{.severity = severity_of(!cure.may_be_needed, share >= 0.5 && seconds >= 1),
                  .evidence = evidence_in_loop(suspect, run),
                  .fix = cure.fix,
                  .place = suspect.place(),
                  .saving = Saving{seconds, !cure.saves_all},
                  .weight = share,
                  .explains = {cause::model_too_small, cause::gpu_starved, cause::sync_every_step}};
  if (!cure.decider.file.empty()) {
    finding.place = cure.decider;
    finding.evidence = {{line_decides, {suspect.line->line, suspect.line->file, share}}};
    if (!suspect.is_job) finding.evidence.push_back(how_often(suspect, run));
  }
  if (suspect.phase == Phase::loading || suspect.block_loads) {
    finding.explains.insert(finding.explains.end(),
                            {cause::too_few_workers, cause::per_item_fetch, cause::too_many_workers,
                             cause::worker_respawn});
  }
  if (suspect.phase == Phase::loading) {
    const double loading = run.lines.share_of(Phase::loading) * run.lines.seconds;
    if (suspect.block_seconds > 0.7 * loading) finding.replaces = cause::per_item_fetch;
    // What a library allocates for each row swells a worker too.
    if (suspect.share_in({"numpy", "pandas", "PIL", "torch."}) > 0.5)
      finding.explains.push_back(cause::worker_memory);
  }
  if (run.script.kept_graph.file.empty() && suspect.phase != Phase::loading) {
    finding.explains.push_back(cause::memory_leak);
  }
  finding.explains.insert(finding.explains.end(), cure.explains.begin(), cure.explains.end());
  return finding;
}

}  // namespace sprat::doctor
