#include "doctor/rules/rule.h"

namespace sprat::doctor::cpu_quota {

constexpr Text title{"A CPU quota keeps pausing the script", "CPU 配额使脚本不断被暂停"};
constexpr Text quota_used_up{
    "The script sees {0:core}, but its quota is {1:x}. It used that up, and was paused, in {2:%} "
    "of the scheduler's periods.",
    "脚本能看到 {0:n} 个核心，但配额只有 {1:x} 个。在 {2:%} 的调度周期里，它因用完配额而被暂停。"};
constexpr Text fit_quota{
    "Raise the quota, as with `docker run --cpus`; or fit it, with torch.set_num_threads({0:n}) "
    "and num_workers={1:n}.",
    "提高配额（例如 `docker run --cpus`）；或者按配额设置 torch.set_num_threads({0:n}) 和 "
    "num_workers={1:n}。"};

std::optional<Finding> check(const Run& run) {
  const double quota = run.machine.quota;
  const double throttled = run.working.mean(&Sample::throttled);
  if (quota <= 0 || quota >= run.machine.cores || run.working.seconds() < shortest_window)
    return {};
  // The group may hold other programs, and a script that just fits is paused only for moments.
  const bool ours = run.working.mean(&Sample::cpu) >= 0.5 * quota;
  if (throttled < 0.2 || !ours || run.demand() < 1.15 * quota) return {};
  const double threads = std::max(std::floor(quota), 1.0);
  return Finding{.severity = severity_of(true, throttled >= 0.5),
                 .evidence = {{quota_used_up, {run.machine.cores, quota, throttled}}},
                 .fix = {{fit_quota, {threads, threads - 1}}},
                 .saving = saving_with(run, run.machine.cores),
                 .weight = throttled,
                 .explains = {cause::thread_oversubscription, cause::too_many_workers,
                              cause::too_few_workers, cause::worker_respawn, cause::per_item_fetch,
                              cause::model_too_small, cause::gpu_starved}};
}

const Rule rule{.title = title, .check_run = check, .tie_break = 110};

}  // namespace sprat::doctor::cpu_quota
