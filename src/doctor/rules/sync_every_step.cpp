#include "doctor/rules/rule.h"

namespace sprat::doctor::sync_every_step {

constexpr Text title{"Every step stops to wait for the GPU", "每一步都停下来等待 GPU"};
constexpr Text syncs_each_step{
    "In every step {0} makes the script wait until the GPU has finished, and then the GPU waits "
    "for the script.",
    "每一步里 {0} 都让脚本等待 GPU 算完，随后 GPU 又要等待脚本。"};
constexpr Text more_syncs{"So does {0}, at line {1:i}.", "第 {1:i} 行的 {0} 也是如此。"};
constexpr Text accumulate_on_device{
    "Add up loss.detach() on the GPU, and read or print it only every 100 steps or so.",
    "在 GPU 上累加 loss.detach()，每隔 100 步左右再读取或打印一次。"};

std::string as_written(const std::string& call) {
  if (call == "__repr__" || call == "__format__") return "print()";
  if (call == "synchronize") return "torch.cuda.synchronize()";
  if (call == "to") return ".to(\"cpu\")";
  if (call.size() > 4 && call.starts_with("__")) return call.substr(2, call.size() - 4) + "()";
  return "." + call + "()";
}

std::optional<Finding> check(const Run& run) {
  const std::vector<Sync>& calls = run.script.syncs;
  if (calls.empty() || !run.on_gpu()) return {};
  Finding finding{.severity = severity_of(run.script.step_seconds < 0.02, false)};
  if (const auto use = run.gpu_use()) {
    // Script and GPU take turns. Side by side, the shorter of their two parts would be hidden.
    const double stepping = run.loop - run.loader_seconds();
    const double busy = std::min(*use * run.loop, stepping);
    const Saving saving{std::min(busy, stepping - busy), true};
    finding = lost_time(run, saving).value_or(Finding{.saving = saving});
  }
  finding.evidence = {{syncs_each_step, {as_written(calls[0].call)}}};
  for (std::size_t i = 1; i < std::min<std::size_t>(calls.size(), 3); ++i) {
    finding.evidence.push_back({more_syncs, {as_written(calls[i].call), calls[i].place.line}});
  }
  finding.fix = {{accumulate_on_device}};
  finding.place = calls[0].place;
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 170};

}  // namespace sprat::doctor::sync_every_step
