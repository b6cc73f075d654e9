#include "doctor/rules/workers.h"

namespace sprat::doctor::too_many_workers {

constexpr Text title{"The loader has too many workers", "数据加载器的工作进程太多"};
constexpr Text more_workers_than_cores{
    "The loader has {0:worker}, and the script has {1:core}.",
    "数据加载器有 {0:n} 个工作进程，而脚本只有 {1:n} 个可用的 CPU 核心。"};
constexpr Text workers_cost_more{
    "A worker makes a batch in {0:s}, yet the loop waits {1:s} for each: starting workers and "
    "passing batches between processes cost more than the fetching itself.",
    "工作进程准备一个批次只需 {0:s}，训练循环却要为每个批次等待 {1:s}：启动工作进程和在进程间传递批"
    "次的开销超过了取数据本身。"};

std::optional<Finding> check(const Loader& loader, const Run& run) {
  const Costs costs(loader, run);
  if (loader.workers == 0) return {};
  const double lost = restart_seconds(loader, run) + loader.wait_seconds;
  const double without = lost - costs.fetch * loader.batches;
  const bool useless = costs.workers_are_useless() && without > 0;
  const auto slowed = useless ? lost_time(run, {run.exposed(without)}) : std::nullopt;

  const double most = costs.is_known() ? std::max(costs.most_workers(), costs.cores) : costs.cores;
  const bool surplus = loader.workers > most;
  if (!slowed && !surplus) return {};
  Finding finding = slowed.value_or(Finding{});
  if (loader.workers > 2 * most || loader.workers >= most + 8) {
    finding.severity = std::max(finding.severity, Severity::warning);
    finding.weight = std::max(finding.weight, 0.1);
    finding.explains = {cause::worker_respawn, cause::per_item_fetch};
    if (loader.start_method != "fork") finding.explains.push_back(cause::worker_memory);
  }
  if (surplus) finding.evidence = {{more_workers_than_cores, {loader.workers, costs.cores}}};
  if (useless) {
    const double all = run.starting_seconds(loader) + loader.wait_seconds;
    finding.evidence.push_back({workers_cost_more, {costs.fetch, ratio(all, loader.batches)}});
    finding.saving = Saving{run.exposed(all - costs.fetch * loader.batches)};
    finding.explains.push_back(cause::gpu_starved);
  }
  if (costs.workers_are_useless()) return advising(0, finding);
  return advising(costs.is_known() ? costs.needed_workers() : costs.cores, finding);
}

/// Without the probe, workers still show by their name.
std::optional<Finding> check_from_outside(const Run& run) {
  const double workers = run.whole.most(&Sample::workers);
  // Workers that leave the cores idle are waiting for something, and may well be many.
  const double busy = run.whole.mean(&Sample::cpu) + run.whole.mean(&Sample::others);
  if (!run.script.torch.empty() || workers <= 2 * run.cores || busy <= 0.6 * run.cores) return {};
  return advising(run.cores, {.severity = Severity::warning,
                              .evidence = {{more_workers_than_cores, {workers, run.cores}}},
                              .weight = 0.5});
}

const Rule rule{.title = title,
                .check_run = check_from_outside,
                .check_loader = check,
                .check_trials = faster_with<std::less<>>,
                .tie_break = 10};

}  // namespace sprat::doctor::too_many_workers
