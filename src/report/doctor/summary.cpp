#include "report/doctor/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "doctor/run.h"
#include "report/doctor/shell.h"

namespace sprat::report {
namespace {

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
      outcomes(outcomes_of(report.recording, tr)),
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
  std::erase_if(time, [&](const auto& part) { return part.seconds < 0.005 * recording.seconds; });
  for (const auto& note : report.diagnosis.notes) notes.push_back(tr.paragraph(note.message));
}

}  // namespace sprat::report
