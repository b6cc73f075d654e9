#include "doctor/rules/rule.h"

namespace sprat::doctor::fast_kernels_off {

constexpr Text title{"The fast kernels for convolutions are turned off", "卷积的快速实现被关闭了"};
constexpr Text onednn_is_off{
    "oneDNN (mkldnn) is off in {0:%} of the steps, so the model's convolutions take a slower way.",
    "有 {0:%} 的训练步关闭了 oneDNN（mkldnn），模型的卷积只能使用较慢的实现。"};
constexpr Text cudnn_is_off{
    "cuDNN is off in {0:%} of the steps, so the model's convolutions take a slower way.",
    "有 {0:%} 的训练步关闭了 cuDNN，模型的卷积只能使用较慢的实现。"};
constexpr Text turn_kernels_on{
    "Turn it on again. For repeatable results, torch.use_deterministic_algorithms(True) is enough.",
    "请重新打开它。若是为了结果可复现，使用 torch.use_deterministic_algorithms(True) 就够了。"};

std::optional<Finding> check(const Run& run) {
  if (run.script.extra["convolutions"] == 0 || run.lines.share_of(Phase::learning) < 0.5) return {};
  return run.on_gpu() ? setting_left_on(run, "cudnn_off", cudnn_is_off, turn_kernels_on)
                      : setting_left_on(run, "mkldnn_off", onednn_is_off, turn_kernels_on);
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::fast_kernels_off
