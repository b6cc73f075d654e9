#include "doctor/rules/rule.h"

namespace sprat::doctor::cpu_affinity {

constexpr Text title{"The work is confined to one core", "任务被限制在一个核心上"};
constexpr Text workers_confined{
    "{0:worker} could run on only one core, the same for all, though {1:n} are allowed.",
    "{0:n} 个工作进程只能在同一个核心上运行，而可用的核心有 {1:n} 个。"};
constexpr Text threads_confined{
    "On average {0:x} threads or workers were ready to run, all confined to one core, though {1:n} "
    "are allowed.",
    "平均有 {0:x} 个线程或工作进程等待运行，却都被限制在一个核心上，而可用的核心有 {1:n} 个。"};
constexpr Text clear_affinity{
    "Remove what sets the affinity: os.sched_setaffinity, taskset, OMP_PROC_BIND, "
    "GOMP_CPU_AFFINITY or KMP_AFFINITY. Workers inherit it.",
    "去掉设置 CPU 亲和性的地方：os.sched_setaffinity、taskset、OMP_PROC_BIND、GOMP_CPU_AFFINITY 或 "
    "KMP_AFFINITY。工作进程会继承该设置。"};

std::optional<Finding> check(const Run& run) {
  const double workers = run.working.most(&Sample::workers);
  if (run.cores < 2 || run.working.seconds() < shortest_window) return {};
  if (run.working.mean(&Sample::confined) < 0.4 || (workers < 2 && run.demand() < 1.2)) return {};

  const Saving saving = saving_with(run, run.cores);
  const bool held_back =
      workers > 1 ? run.waiting_share() > 0.1 || run.demand() >= 1.2 : saving.seconds > 0;
  const double share = ratio(saving.seconds, run.working.seconds());
  return Finding{
      .severity = severity_of(held_back, share >= 0.4),
      .evidence = {workers > 1 ? Sentence{workers_confined, {workers, run.machine.cores}}
                               : Sentence{threads_confined, {run.demand(), run.machine.cores}}},
      .fix = {{clear_affinity}},
      .place = run.script.setting("affinity").place,
      .saving = saving,
      .weight = share,
      .explains = {cause::thread_oversubscription, cause::too_many_workers, cause::too_few_workers,
                   cause::per_item_fetch, cause::model_too_small, cause::gpu_starved,
                   cause::slow_line}};
}

const Rule rule{.title = title, .check_run = check, .tie_break = 120};

}  // namespace sprat::doctor::cpu_affinity
