#include "doctor/rules/workers.h"

namespace sprat::doctor::too_few_workers {

constexpr Text title{"The loop waits for a loader with too few workers",
                     "工作进程太少，训练在等待数据"};
constexpr Text loop_waits{
    "The loop spends {0:%} of its time waiting for batches, which take {1:s} each to make with "
    "num_workers={2:n}.",
    "训练循环有 {0:%} 的时间在等待批次；在 num_workers={2:n} 时，准备每个批次需要 {1:s}。"};
constexpr Text cores_idle{"Meanwhile the script uses {0:x} of its {1:core}.",
                          "与此同时，脚本只用了 {1:n} 个核心中的 {0:x} 个。"};

std::optional<Finding> check(const Loader& loader, const Run& run) {
  if (loader.gathering.epochs > 0) return {};  // Those are not the costs that workers would have.
  const Costs costs(loader, run);
  const double waiting = ratio(run.exposed(loader.wait_seconds), run.loop);
  constexpr double worth_a_worker = 1e-3;
  if (waiting <= 0.1 || costs.fetch < worth_a_worker || has_tiny_rows(loader, costs)) return {};
  const double workers = costs.needed_workers();
  if (workers <= loader.workers) return {};

  const double before =
      loader.workers == 0 ? costs.fetch + costs.compute : costs.seconds_with(loader.workers);
  const double gain = 1 - ratio(costs.seconds_with(workers), before);
  if (gain < 0.05) return {};
  const double used = run.working.mean(&Sample::cpu);
  if (loader.workers > 0 && costs.cpu > 0.7 * costs.fetch && used > run.cores - 0.3) return {};

  const double saving = run.exposed(
      std::min(gain * (loader.wait_seconds + loader.between_seconds), loader.wait_seconds));
  Finding finding{.severity = severity_of(is_noticeable(run, loader.wait_seconds), waiting > 0.2),
                  .evidence = {{loop_waits, {waiting, costs.fetch, loader.workers}}},
                  .saving = Saving{saving},
                  .weight = ratio(saving, run.loop),
                  .explains = {cause::gpu_starved}};
  if (used < run.cores - 0.3) finding.evidence.push_back({cores_idle, {used, run.cores}});
  return advising(workers, finding);
}

const Rule rule{.title = title,
                .check_loader = check,
                .check_trials = faster_with<std::greater<>>,
                .tie_break = 30};

}  // namespace sprat::doctor::too_few_workers
