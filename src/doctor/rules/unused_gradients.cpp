#include "doctor/rules/rule.h"

namespace sprat::doctor::unused_gradients {

constexpr Text title{"Most gradients are never used", "大部分梯度从未被使用"};
constexpr Text weights_are_idle{
    "{0:%} of the weights get a gradient in each step, but no optimiser holds them. This line runs "
    "the most of them.",
    "有 {0:%} 的权重每一步都在计算梯度，却不属于任何优化器。其中最多的一部分由这一行使用。"};
constexpr Text freeze_weights{
    "If they are not meant to learn, call requires_grad_(False) on them, or run that part under "
    "torch.no_grad(). If they are, give them to the optimiser.",
    "如果它们不需要学习，请对它们调用 requires_grad_(False)，或者把那一部分放在 torch.no_grad() "
    "下运行；如果需要，请把它们交给优化器。"};

std::optional<Finding> check(const Run& run) {
  const double share =
      std::min(ratio(run.script.extra["idle_weights"], run.script.model.weights), 1.0);
  if (share < 0.5 || run.is_overhead_bound()) return {};
  auto finding = lost_time(run, {run.loop * run.lines.share_in({"backward"}) * share, true});
  if (!finding) return {};
  finding->evidence = {{weights_are_idle, {share}}};
  finding->fix = {{freeze_weights}};
  finding->place = place_of_setting(run, "unused_gradients");
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::unused_gradients
