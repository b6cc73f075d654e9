#include "doctor/rules/rule.h"

namespace sprat::doctor::gpu_starved {

constexpr Text title{"The GPU idles while it waits for batches", "GPU 因等待数据而空闲"};
constexpr Text workers_saturated{"Meanwhile the loader's workers were busy {0:%} of the time.",
                                 "与此同时，加载器的工作进程有 {0:%} 的时间处于忙碌状态。"};
constexpr Text speed_up_loader{
    "Mend the loader: find the best count of workers with --try-workers, set pin_memory=True, and "
    "do less work for each row.",
    "改进加载器：用 --try-workers 找出最佳的工作进程数，设置 pin_memory=True，并减少每行数据的处理"
    "量。"};
constexpr Text gaps_line_up{
    "Its idle gaps line up with the waits for batches, which take {0:%} of the loop.",
    "它的空闲间隙与等待批次的时间吻合，这些等待占训练循环的 {0:%}。"};
constexpr Text gaps_match{
    "Waits for batches take {0:%} of the loop, which accounts for much of its idle time.",
    "等待批次占训练循环的 {0:%}，GPU 的空闲时间有很大一部分来自这里。"};

std::optional<Finding> check(const Run& run) {
  const auto use = run.gpu_use();
  if (!use || *use > 0.85) return {};
  const double idle = 1 - *use;
  if (run.loop <= 0) {
    const double workers = std::min(run.working.most(&Sample::workers), run.cores);
    const double busy = std::min(ratio(run.working.mean(&Sample::worker_cpu), workers), 1.0);
    auto finding = lost_time(run, {idle * run.working.seconds(), true});
    if (!finding || busy < 0.8 || *use > 0.7) return {};
    finding->evidence = {describe_gpu_use(run), {workers_saturated, {busy}}};
    finding->fix = {{speed_up_loader}};
    return finding;
  }

  // Gaps that are shorter than a sample cannot line up, and can only be compared in sum.
  const double waiting = run.waiting_share();
  const bool line_up = run.working.correlation(&Sample::waiting, &Sample::gpu) < -0.5;
  auto finding = lost_time(run, {run.exposed(run.loader_seconds())});
  if (!finding || (!line_up && waiting < 0.4 * idle)) return {};
  finding->evidence = {describe_gpu_use(run), {line_up ? gaps_line_up : gaps_match, {waiting}}};
  finding->fix = {{speed_up_loader}};
  const auto lost = [](const Loader& each) { return each.first_wait_seconds + each.wait_seconds; };
  finding->place = largest(run.script.loaders, lost)->place;
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 160};

}  // namespace sprat::doctor::gpu_starved
