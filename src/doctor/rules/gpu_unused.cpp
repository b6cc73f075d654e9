#include <fmt/format.h>

#include "base/text.h"
#include "doctor/rules/rule.h"

namespace sprat::doctor::gpu_unused {

constexpr Text title{"The GPU is not used", "GPU 没有被使用"};
constexpr Text stay_on_cpu{"Nothing need change: a model this small is faster on the CPU.",
                           "无需改动：这么小的模型在 CPU 上更快。"};
constexpr Text cpu_build{"This machine has a GPU, {0}, but torch {1} is a build without CUDA.",
                         "本机有 GPU（{0}），但 torch {1} 是不带 CUDA 的版本。"};
constexpr Text install_cuda_build{"Install a CUDA build of torch.", "安装带 CUDA 的 torch。"};
constexpr Text card_unsupported{
    "This machine's GPU, {0}, has compute capability {1}, and torch {2} is built only for {3}.",
    "本机 GPU（{0}）的计算能力是 {1}，而 torch {2} 只支持 {3}。"};
constexpr Text install_other_build{
    "Install a build of torch that supports this card: for an old card, one for an older CUDA.",
    "安装支持这块显卡的 torch：旧显卡需要基于较旧 CUDA 的版本。"};
constexpr Text driver_too_old{
    "This machine has a GPU, {0}, but its driver stops at CUDA {1:n}, and torch is built for {2}.",
    "本机有 GPU（{0}），但驱动最高只支持 CUDA {1:n}，而 torch 需要 {2}。"};
constexpr Text update_driver{"Update the driver, or install a build of torch for the older CUDA.",
                             "更新驱动，或安装基于较旧 CUDA 的 torch。"};
constexpr Text gpus_hidden{"This machine has a GPU, {0}, but CUDA_VISIBLE_DEVICES hides it.",
                           "本机有 GPU（{0}），但被 CUDA_VISIBLE_DEVICES 隐藏了。"};
constexpr Text unhide_gpus{"Unset CUDA_VISIBLE_DEVICES, unless that is what you meant.",
                           "如果不是有意为之，请取消 CUDA_VISIBLE_DEVICES。"};
constexpr Text model_not_moved{"This machine has a GPU, {0}, but the model was never moved to it.",
                               "本机有 GPU（{0}），但模型从未被移到上面。"};
constexpr Text move_model{"Call .to(\"cuda\") on the model and on each batch.",
                          "对模型和每个批次调用 .to(\"cuda\")。"};

/// Machine code runs on later cards of its generation, and PTX on all later cards.
bool is_built_for(const std::vector<std::string>& architectures, double capability) {
  return std::ranges::any_of(architectures, [&](const std::string& name) {
    const double built = leading_number(name.substr(name.find('_') + 1)).value_or(0);
    return built <= capability &&
           (name.starts_with("compute_") || std::floor(built / 10) == std::floor(capability / 10));
  });
}

std::optional<Finding> check(const Run& run) {
  const Script& script = run.script;
  if (run.machine.gpus.empty() || script.torch.empty()) return {};
  const bool refused = script.steps == 0 && mentions(script.error, {"CUDA", "NVIDIA"});
  if (script.model.device != "cpu" && !refused) return {};

  const Gpu& gpu = run.machine.gpus[0];
  const double driver = std::floor(run.machine.cuda_version / 1000);
  const auto because = [&](const Sentence& evidence, Text fix, bool deliberate = false) {
    const bool harmless = !refused && run.is_overhead_bound();
    return Finding{.severity = severity_of(!harmless && !deliberate, refused),
                   .evidence = {evidence},
                   .fix = {{harmless ? stay_on_cpu : fix}},
                   .place = script.model.place,
                   .weight = 0.9};
  };
  if (script.torch_cuda.empty()) {
    return because({cpu_build, {gpu.name, script.torch}}, install_cuda_build);
  }
  if (gpu.capability > 0 && !script.architectures.empty() &&
      !is_built_for(script.architectures, gpu.capability)) {
    const std::string has = fmt::format("{:.1f}", gpu.capability / 10);
    const std::string built = fmt::format("{}", fmt::join(script.architectures, ", "));
    return because({card_unsupported, {gpu.name, has, script.torch, built}}, install_other_build);
  }
  if (driver > 0 && driver < leading_number(script.torch_cuda).value_or(0)) {
    return because({driver_too_old, {gpu.name, driver, script.torch_cuda}}, update_driver);
  }
  if (script.gpus_hidden) return because({gpus_hidden, {gpu.name}}, unhide_gpus, !refused);
  if (refused) return {};
  return because({model_not_moved, {gpu.name}}, move_model);
}

const Rule rule{.title = title, .check_run = check, .tie_break = 180};

}  // namespace sprat::doctor::gpu_unused
