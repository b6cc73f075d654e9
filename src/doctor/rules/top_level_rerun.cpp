#include "doctor/rules/rule.h"

namespace sprat::doctor::top_level_rerun {

constexpr Text title{"Every worker runs the script's top level again",
                     "每个工作进程都重新运行脚本的顶层代码"};
constexpr Text top_level_ran_again{
    "Each new process runs the top level of {0} again: that happened {1:time}, and took {2:s} each "
    "time, imports included.",
    "每个新进程都会重新运行 {0} 的顶层代码：共发生 {1:n} 次，每次耗时 {2:s}（含导入）。"};
constexpr Text guard_top_level{
    "Move the reading of data, and all other work, under `if __name__ == \"__main__\":`.",
    "把读取数据及其他所有工作移到 `if __name__ == \"__main__\":` 之下。"};
constexpr Text file_reread{"{0} ({1:b}) was read {2:time}.", "{0}（{1:b}）被读取了 {2:n} 次。"};
constexpr Text top_level_works{"Imports apart, its own work takes {0:s} each time.",
                               "除去导入，顶层代码本身每次耗时 {0:s}。"};

std::optional<Finding> check(const Run& run) {
  const Rerun& rerun = run.recording.rerun;
  const double work = ratio(rerun.work_seconds, rerun.runs);
  const RereadFile* file = largest(rerun.files, &RereadFile::bytes);
  const bool rereads = file != nullptr && file->bytes >= 8192;  // Not mere settings.
  if (rerun.runs == 0 || (!rereads && work < 0.15)) return {};

  Finding finding{.severity = Severity::warning,
                  .evidence = {{top_level_ran_again,
                                {rerun.place.file, rerun.runs, rerun.seconds / rerun.runs}}},
                  .fix = {{guard_top_level}},
                  .place = rereads ? file->place : rerun.place};
  // The first process read it too.
  if (rereads)
    finding.evidence.push_back({file_reread, {file->name, file->bytes, file->reads + 1}});
  if (work >= 0.15) finding.evidence.push_back({top_level_works, {work}});

  double together = 1;
  for (const Loader& loader : run.script.loaders) together = std::max(together, loader.workers);
  finding.saving = Saving{rerun.work_seconds / std::min(together, run.cores)};
  finding.weight = std::min(ratio(finding.saving->seconds, run.recording.seconds), 1.0);
  if (together <= 2 * run.cores) {
    finding.explains = {cause::worker_respawn, cause::worker_memory, cause::too_many_workers};
  }
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 50};

}  // namespace sprat::doctor::top_level_rerun
