#include "doctor/rules/workers.h"

namespace sprat::doctor::worker_respawn {

constexpr Text title{"Workers are started again in every epoch", "每一轮都在重新启动工作进程"};
constexpr Text workers_restarted{
    "Workers were started anew {0:time}, {1:n} at once, at {2:s} a time. That is {3:%} of the "
    "loop.",
    "工作进程被重新启动了 {0:n} 次，每次 {1:n} 个、耗时 {2:s}，占训练循环的 {3:%}。"};
constexpr Text keep_workers_or_none{
    "Set num_workers=0. If you keep the workers, set persistent_workers=True.",
    "设置 num_workers=0。如果要保留工作进程，请设置 persistent_workers=True。"};
constexpr Text keep_workers{
    "Set persistent_workers=True, and make the loader once, outside the loop over epochs.",
    "设置 persistent_workers=True，并且只在轮次循环之外创建一次加载器。"};
constexpr Text workers_come_and_go{
    "{0:n} different workers were seen in {1:s}, never more than {2:n} at once.",
    "{1:s}内出现了 {0:n} 个不同的工作进程，而同时存在的从未超过 {2:n} 个。"};

std::optional<Finding> check(const Loader& loader, const Run& run) {
  const double seconds = restart_seconds(loader, run);
  auto finding = lost_time(run, {run.exposed(seconds)});
  if (!finding) return {};
  const double all = run.starting_seconds(loader);
  finding->evidence = {
      {workers_restarted,
       {loader.starts, loader.workers, all / loader.starts, ratio(all, run.loop)}}};
  const Costs costs(loader, run);
  finding->fix = {{costs.workers_are_useless() ? keep_workers_or_none : keep_workers}};
  if (costs.workers_are_useless()) finding->workers = 0;
  finding->explains = {cause::gpu_starved};
  if (loader.workers <= 2 * costs.cores && seconds > 0.5 * loader.wait_seconds) {
    finding->explains.push_back(cause::too_many_workers);
  }
  return finding;
}

std::optional<Finding> check_from_outside(const Run& run) {
  const double workers = run.whole.most(&Sample::workers);
  const double seen = run.recording.tree.workers_seen;
  if (!run.script.torch.empty() || workers == 0) return {};
  if (seen < 5 * workers || seen / workers < run.whole.seconds()) return {};
  return Finding{.severity = Severity::warning,
                 .evidence = {{workers_come_and_go, {seen, run.whole.seconds(), workers}}},
                 .fix = {{keep_workers}},
                 .weight = 0.4};
}

const Rule rule{.title = title,
                .check_run = check_from_outside,
                .check_loader = check,
                .check_trials = faster_with<std::equal_to<>>,
                .tie_break = 20};

}  // namespace sprat::doctor::worker_respawn
