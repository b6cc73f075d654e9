// What the causes about a loader's workers share. Where they can, they compare CPU times, which
// other programs' load does not stretch.
#pragma once

#include "doctor/rules/rule.h"

namespace sprat::doctor {

constexpr Text use_workers{
    "Set num_workers={0:i} and persistent_workers=True. --try-workers measures the best count.",
    "设置 num_workers={0:i} 和 persistent_workers=True。用 --try-workers 可以实测出最佳数量。"};
constexpr Text use_no_workers{
    "Set num_workers=0, so that the training process makes its own batches.",
    "设置 num_workers=0，让训练进程自己准备批次。"};
constexpr Text trial_faster{
    "Measured alone, the loader takes {0:s} a batch as it is, and {1:s} with num_workers={2:n}.",
    "单独测量时，加载器按现有设置每个批次需要 {0:s}，而 num_workers={2:n} 时只需 {1:s}。"};
constexpr Text use_measured_workers{"Set num_workers={0:i} and persistent_workers=True.",
                                    "设置 num_workers={0:i} 和 persistent_workers=True。"};

/// What a loader costs for each batch, in seconds.
struct Costs {
  Costs(const Loader& loader, const Run& run)
      : cpu(ratio(loader.fetch.cpu_seconds, loader.fetch.batches)),
        fetch(cpu + ratio(loader.fetch.blocked_seconds, loader.fetch.batches)),
        compute(ratio(loader.between_seconds, loader.batches)),
        cores(run.own_cores()) {
    if (loader.workers == 0) return;
    handover = ratio(loader.worker_cpu_seconds - loader.fetch.cpu_seconds, loader.fetch.batches) +
               ratio(loader.wait_cpu_seconds, loader.batches);
  }

  bool is_known() const { return fetch > 0; }
  /// Whether the loop would be faster if it made the batches itself.
  bool workers_are_useless() const { return is_known() && handover > fetch; }
  /// As many as keep the cores busy. Workers that mostly wait can outnumber them.
  double most_workers() const {
    return std::min(std::round(cores * fetch / std::max(cpu, fetch / 8)), std::max(cores, 32.0));
  }
  double needed_workers() const {
    const double to_keep_up = std::ceil(1.2 * fetch / std::max(compute, 1e-6));
    return std::clamp(to_keep_up, 1.0, std::max(most_workers(), 1.0));
  }
  /// Of a turn of the loop.
  double seconds_with(double workers) const {
    return std::max({compute, fetch / workers, (cpu + compute) / cores});
  }

  double cpu;
  double fetch;  ///< On an idle machine.
  double compute;
  double cores;
  double handover = 0;  ///< CPU time that moving a batch between processes takes.
};

/// What each new set of workers costs, the first apart: that one is paid only once.
inline double restart_seconds(const Loader& loader, const Run& run) {
  return run.starting_seconds(loader) * ratio(std::max(loader.starts - 1, 0.0), loader.starts);
}

inline bool has_tiny_rows(const Loader& loader, const Costs& costs) {
  if (!loader.per_item || loader.batch_size < 4 || costs.cpu < 0.7 * costs.fetch) return false;
  const double bytes = loader.batch_bytes / loader.batch_size;
  const double seconds = costs.fetch / loader.batch_size;
  // A row of a data frame is slow to take, but anything slower is real work.
  return (bytes <= 16384 && seconds < 60e-6) || (bytes <= 2048 && seconds < 400e-6);
}

inline Finding advising(double workers, Finding finding, Text fix = use_workers) {
  finding.workers = workers;
  finding.fix = {{workers == 0 ? use_no_workers : fix, {workers}}};
  return finding;
}

/// If the trials found better settings, and `Compare` holds between their count and the script's.
template <typename Compare>
std::optional<Finding> faster_with(const Loader& loader) {
  const Tuning& tuning = loader.tuning;
  const auto seconds_with = [&](double workers, bool persistent) {
    for (const Trial& trial : tuning.trials) {
      if (trial.workers == workers && trial.persistent == persistent) return trial.batch_seconds;
    }
    return 0.0;
  };
  const double given = seconds_with(tuning.given_workers, tuning.given_persistent);
  const double best = seconds_with(tuning.workers, tuning.persistent);
  if (!tuning.changes() || !Compare()(tuning.workers, tuning.given_workers)) return {};
  if (best <= 0 || given < 1.1 * best) return {};
  // Whether the loop waits for this loader at all is not known yet, so nothing is critical.
  const Finding finding{.severity = severity_of(given >= 1.5 * best, false),
                        .evidence = {{trial_faster, {given, best, tuning.workers}}},
                        .weight = 1 - best / given};
  return advising(tuning.workers, finding, use_measured_workers);
}

}  // namespace sprat::doctor
