#include "doctor/rules/rule.h"

namespace sprat::doctor::gpu_spin_wait {

constexpr Text title{"One core is at 100% only because it waits for the GPU",
                     "一个核心占用 100%，只是在等待 GPU"};
constexpr Text spins{
    "One thread uses {0:%} of a core while the GPU is busy {1:%} of the time. CUDA waits for the "
    "GPU by spinning.",
    "GPU 有 {1:%} 的时间在工作，同时有一个线程占用了一个核心的 {0:%}。CUDA 是靠空转来等待 GPU "
    "的。"};
constexpr Text spin_is_harmless{"Nothing need change: it is harmless, and the GPU sets the pace.",
                                "无需改动：这没有害处，速度取决于 GPU。"};

std::optional<Finding> check(const Run& run) {
  const auto use = run.gpu_use();
  const double busiest = run.working.mean(&Sample::busiest);
  if (!use || *use < 0.85 || busiest < 0.85) return {};
  return Finding{
      .evidence = {{spins, {busiest, *use}}}, .fix = {{spin_is_harmless}}, .weight = 0.6};
}

const Rule rule{.title = title, .check_run = check, .tie_break = 190};

}  // namespace sprat::doctor::gpu_spin_wait
