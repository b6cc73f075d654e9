#include "report/doctor/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "doctor/run.h"
#include "report/doctor/shell.h"

namespace sprat::report {
namespace {

std::string place_of(const doctor::Place& place) {
  return printable(place.file) + (place.line > 0 ? fmt::format(":{}", place.line) : "");
}

std::string ending_of(const Recording& recording, const Translator& tr) {
  const doctor::Ending& ending = recording.ending;
  const Text text =
      recording.script.ended_early
          ? Text{"ended before training, after {0:s}", "在训练开始前结束，用时 {0:s}"}
      : ending.kind == "signal" ? Text{"ended by {2} after {0:s}", "运行 {0:s}后被 {2} 终止"}
      : ending.kind == "time_limit"
          ? Text{"stopped at the time limit, after {0:s}", "运行 {0:s}后到达时间限制，已停止"}
      : ending.kind == "gone"
          ? Text{"watched for {0:s}, until it ended", "观测了 {0:s}，直到它结束"}
      : ending.kind == "detached"
          ? Text{"watched for {0:s}, and still running", "观测了 {0:s}，它仍在运行"}
      : ending.status != 0
          ? Text{"failed with status {1:i} after {0:s}", "运行 {0:s}后失败，退出码 {1:i}"}
          : Text{"finished in {0:s}", "运行完毕，用时 {0:s}"};
  return tr(text, {recording.seconds, ending.status, ending.signal});
}

DoctorSummary::Item item_of(const doctor::Finding& finding, const Recording& recording,
                            const Translator& tr) {
  DoctorSummary::Item item{.cause = finding.cause,
                           .severity = finding.severity,
                           .title = tr(finding.title),
                           .evidence = tr.paragraph(finding.evidence),
                           .place = place_of(finding.place),
                           .code = printable(finding.place.code)};
  std::vector<doctor::Sentence> fix = finding.fix;
  doctor::Value* last =
      fix.empty() || fix.back().values.empty() ? nullptr : &fix.back().values.back();
  if (const auto* command = std::get_if<std::vector<std::string>>(last)) {
    item.command = shell_command(*command);
    *last = std::string();
  }
  item.fix = trim(tr.paragraph(fix));
  if (const auto& saving = finding.saving; saving && saving->seconds >= 0.05) {
    item.saving = tr(saving->at_most ? Text{"up to {0:s} of {1:s}", "最多 {0:s}（共 {1:s}）"}
                                     : Text{"about {0:s} of {1:s}", "约 {0:s}（共 {1:s}）"},
                     {saving->seconds, recording.seconds});
  }
  return item;
}

Text reason_to_leave(const std::string& code) {
  if (code == "stream")
    return {
        "each worker runs its own copy of an IterableDataset, so their number decides what it "
        "yields.",
        "每个工作进程各自运行一份 IterableDataset，进程数会影响它产生的数据。"};
  if (code == "worker_init")
    return {"it has a worker_init_fn, which runs once in each new worker.",
            "它设置了 worker_init_fn，该函数在每个新的工作进程里运行一次。"};
  if (code == "worker_info")
    return {"its dataset calls get_worker_info().", "它的数据集调用了 get_worker_info()。"};
  if (code == "stateful")
    return {"its dataset changes as it is read, and each worker has its own copy.",
            "它的数据集在读取时会改变自身状态，而每个工作进程各有一份副本。"};
  if (code == "open_file")
    return {
        "its dataset holds an open file or connection, or something that may hide one, "
        "which workers would share.",
        "它的数据集持有打开的文件或连接，或可能藏有它们的对象，工作进程会共用它们。"};
  if (code == "unguarded")
    return {
        "new workers would run the whole script again, for it has no `if __name__ == "
        "\"__main__\":`.",
        "脚本没有 `if __name__ == \"__main__\":`，新的工作进程会把整个脚本再运行一遍。"};
  if (code == "no_fork")
    return {"this system cannot fork, and the loader cannot be pickled for a trial.",
            "本系统不支持 fork，而加载器无法被 pickle，所以无法测量。"};
  return {"its trials failed.", "对它的测量失败了。"};
}

std::string settings_of(double workers, bool persistent) {
  return fmt::format("num_workers={}{}", workers, persistent ? ", persistent_workers=True" : "");
}

std::string outcome_of(const doctor::Tuning& tuning, bool applied, const Translator& tr) {
  if (!tuning.left_alone.empty()) {
    return tr(applied ? Text{"Left alone: {0}", "未作改动：{0}"}
                      : Text{"No advice: {0}", "不作建议：{0}"},
              {tr(reason_to_leave(tuning.left_alone))});
  }
  const Text text =
      !tuning.changes() ? Text{"Its own settings are the best: {1}.", "现有设置已是最佳：{1}。"}
      : applied
          ? Text{"Changed {0} to {1}, for this run only.", "已把 {0} 改为 {1}，仅对本次运行有效。"}
          : Text{"Best: {1}.", "最佳设置：{1}。"};
  return tr(text, {settings_of(tuning.given_workers, tuning.given_persistent),
                   settings_of(tuning.workers, tuning.persistent)});
}

DoctorSummary::Trials trials_of(const doctor::Loader& loader, const Recording& recording,
                                const Translator& tr) {
  const doctor::Tuning& tuning = loader.tuning;
  const bool applied = recording.mode == "apply";
  DoctorSummary::Trials result{.title = tr({"The loader of {0}, at {1}", "{1} 处 {0} 的加载器"},
                                           {loader.dataset, place_of(loader.place)}),
                               .outcome = outcome_of(tuning, applied, tr)};
  if (tuning.trials.empty() || (applied && !tuning.left_alone.empty())) return result;

  result.table = {{tr({"workers", "工作进程"}), tr({"persistent", "常驻"}), tr({"start", "启动"}),
                   tr({"a batch", "每批"}), tr({"an epoch", "每轮"}), tr({"cores", "核心"}),
                   tr({"memory", "内存"}), ""}};
  std::vector<doctor::Trial> trials = tuning.trials;
  std::ranges::stable_sort(trials, {}, &doctor::Trial::workers);
  for (const doctor::Trial& trial : trials) {
    std::vector<std::string> row(result.table[0].size(), "-");
    row[0] = fmt::format("{}", trial.workers);
    if (trial.workers > 0) row[1] = tr(trial.persistent ? Text{"yes", "是"} : Text{"no", "否"});
    const bool given =
        trial.workers == tuning.given_workers && trial.persistent == tuning.given_persistent;
    row[7] = !trial.error.empty() ? printable(trial.error)
             : given              ? tr({"the script's", "脚本的设置"})
                                  : "";
    if (trial.error.empty()) {
      row[2] = tr.seconds(trial.start_seconds);
      row[3] = tr.seconds(trial.batch_seconds);
      if (trial.length > 0) row[4] = tr.seconds(trial.batch_seconds * trial.length);
      if (!applied) {  // Its trials are too short to be sampled.
        // The samples at its two ends also hold the trials before and after.
        const double margin = std::min(0.15, (trial.ended - trial.began) / 4);
        const doctor::Window window(recording.samples, trial.began + margin, trial.ended - margin);
        row[5] =
            fmt::format("{:.1f}", std::min(window.mean(&Sample::cpu), recording.machine.cores));
        row[6] = byte_size(window.most(&Sample::memory));
      }
    }
    result.table.push_back(std::move(row));
  }
  return result;
}

TextRows use_rows(const Recording& recording, const Translator& tr) {
  const doctor::Run run(recording);
  TextRows rows;
  const auto add = [&](Text name, Text text, const std::vector<doctor::Value>& values) {
    rows.push_back({tr(name), tr(text, values)});
  };
  add({"CPU", "CPU"}, {"{0:x} of {1:core}", "{0:x} / {1:n} 核"},
      {std::min(run.whole.mean(&Sample::cpu), run.machine.cores), run.cores});
  add({"peak memory", "内存峰值"}, {"{0:b}", "{0:b}"}, {run.whole.most(&Sample::memory)});
  add({"processes", "进程"}, {"up to {0:n}, with {1:thread}", "最多 {0:n} 个，{1:n} 个线程"},
      {run.whole.most(&Sample::processes), run.whole.most(&Sample::threads)});
  if (run.machine.gpu_measured && !run.machine.gpus.empty()) {
    add({"GPU", "GPU"}, {"{0:%} busy, {1:b} ({2})", "使用率 {0:%}，{1:b}（{2}）"},
        {run.working.mean(&Sample::gpu), run.whole.most(&Sample::gpu_memory),
         run.machine.gpus[0].name});
  }
  if (!run.script.model.device.empty()) {
    add({"steps", "训练步"}, {"{0:n} on {1}, {2:s} each", "{0:n} 步（{1}），每步 {2:s}"},
        {run.script.steps, run.script.model.device, run.script.step_seconds});
  }
  return rows;
}

}  // namespace

DoctorSummary::DoctorSummary(const DoctorReport& report)
    : tr(report.language),
      command(shell_command(report.recording.command)),
      ending(ending_of(report.recording, tr)),
      time(report.diagnosis.time),
      equivalent(shell_command(report.diagnosis.command)) {
  const Recording& recording = report.recording;
  for (const doctor::Finding& finding : report.diagnosis.findings) {
    items.push_back(item_of(finding, recording, tr));
    if (!items.back().command.empty()) equivalent.clear();
  }
  if (recording.script.network.table.empty()) equivalent.clear();
  if (recording.mode != "try") {
    use = use_rows(recording, tr);
    if (items.empty() || items[0].severity == Severity::info) {
      all_clear = tr({"No fault was found.", "没有发现问题。"});
    }
  }
  for (const doctor::Loader& loader : recording.script.loaders) {
    if (loader.tuning.exists()) trials.push_back(trials_of(loader, recording, tr));
  }
  std::erase_if(time, [&](const auto& part) { return part.seconds < 0.005 * recording.seconds; });
  for (const auto& note : report.diagnosis.notes) notes.push_back(tr.paragraph({note.message}));
}

}  // namespace sprat::report
