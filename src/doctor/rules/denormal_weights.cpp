#include "doctor/rules/rule.h"

namespace sprat::doctor::denormal_weights {

constexpr Text title{"Weights have become denormal numbers", "权重变成了非规格化数"};
constexpr Text weights_are_denormal{"{0:%} of the weights lie between 0 and 1.2e-38.",
                                    "有 {0:%} 的权重介于 0 和 1.2e-38 之间。"};
constexpr Text this_cpu_is_slowed{"On this CPU a product of such numbers took {0:x} times as long.",
                                  "在这个 CPU 上，这类数的乘法耗时是平常的 {0:x} 倍。"};
constexpr Text other_cpus_are_slowed{
    "A product of such numbers was not slower on this CPU, but it is many times slower on most of "
    "Intel's.",
    "在这个 CPU 上，这类数的乘法没有变慢，但在大多数 Intel CPU 上会慢很多倍。"};
constexpr Text flush_denormals{
    "Call torch.set_flush_denormal(True) before any other work of torch's, and look for the decay "
    "or the scale that makes them so small.",
    "在 torch 开始任何计算之前调用 torch.set_flush_denormal(True)，并检查是哪个衰减系数或缩放让它们"
    "变得这么小。"};

std::optional<Finding> check(const Run& run) {
  const double share = run.script.extra["denormal_share"];
  const double slowdown = run.script.extra["denormal_slowdown"];
  const bool is_slowed = slowdown >= 1.5 && share * (slowdown - 1) >= 0.2;
  if (!is_slowed && share < 0.25) return {};
  Finding finding{.severity = Severity::warning,
                  .evidence = {{weights_are_denormal, {share}}},
                  .fix = {{flush_denormals}},
                  .place = place_of_setting(run, "denormals"),
                  .weight = 0.1};
  finding.evidence.push_back({is_slowed ? this_cpu_is_slowed : other_cpus_are_slowed, {slowdown}});
  if (is_slowed) {
    finding.weight = run.lines.share_of(Phase::learning) * (1 - 1 / (1 + share * (slowdown - 1)));
    finding.saving = Saving{finding.weight * run.loop, true};
    finding.explains = {cause::model_too_small};
  }
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::denormal_weights
