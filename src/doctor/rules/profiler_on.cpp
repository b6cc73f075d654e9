#include "doctor/rules/rule.h"

namespace sprat::doctor::profiler_on {

constexpr Text title{"A profiler is left on", "性能分析器没有关闭"};
constexpr Text torch_profiler_is_on{
    "torch's profiler is on in {0:%} of the steps. It records every operation, and keeps the "
    "records in memory.",
    "有 {0:%} 的训练步开着 torch 的性能分析器。它会记录每个运算，并把记录都留在内存里。"};
constexpr Text python_profiler_is_on{
    "cProfile, tracemalloc or the like is on in {0:%} of the steps. It adds work to every call or "
    "allocation in Python.",
    "有 {0:%} 的训练步开着 cProfile、tracemalloc 或类似工具。Python "
    "的每次调用或内存分配都因此变慢。"};
constexpr Text profile_few_steps{"Profile a few steps, and train without it.",
                                 "只分析少数几步，正式训练时关掉它。"};

std::optional<Finding> check(const Run& run) {
  if (run.script.steps < 30) return {};  // Those are a few.
  auto finding = setting_left_on(run, "profiler", torch_profiler_is_on, profile_few_steps);
  if (finding && run.lines.share_in({"torch.profiler", "autograd.profiler"}) > 0.2) {
    finding->explains.push_back(cause::slow_line);
  }
  return finding
             ? finding
             : setting_left_on(run, "python_profiler", python_profiler_is_on, profile_few_steps);
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::profiler_on
