#include "report/doctor/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "doctor/run.h"
#include "report/doctor/shell.h"

namespace sprat::report {
namespace {

constexpr std::size_t most_hot_lines = 5;
constexpr double least_hot_share = 0.02;
constexpr double least_part = 0.005;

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
  } else if (run.script.steps > 0 && !run.script.framework.empty()) {
    add({"steps", "训练步"}, {"{0:n} by {1}, {2:s} each", "{0:n} 步（{1}），每步 {2:s}"},
        {run.script.steps, run.script.framework, run.script.step_seconds});
  }
  return rows;
}

DoctorSummary::Part part_of(std::string title, double seconds, double whole) {
  return {std::move(title), seconds, std::min(doctor::ratio(seconds, whole), 1.0)};
}

/// Where the profile divides the loop, the timers' coarser parts of it would only say it again.
std::vector<DoctorSummary::Part> parts_of_run(const DoctorReport& report, const Translator& tr) {
  const double whole = report.recording.seconds;
  std::vector<DoctorSummary::Part> parts;
  for (const doctor::TimeSpent& part : report.diagnosis.time) {
    const bool in_loop =
        part.key == "starting_workers" || part.key == "waiting" || part.key == "computing";
    if (!in_loop || report.diagnosis.loop.empty()) {
      parts.push_back(part_of(tr(part.title), part.seconds, whole));
    } else if (part.key == "computing") {
      const double loop = doctor::Run(report.recording).loop;
      parts.push_back(part_of(tr({"the training loop", "训练循环"}), loop, whole));
    }
  }
  std::erase_if(parts, [](const auto& part) { return part.share < least_part; });
  return parts;
}

std::vector<DoctorSummary::Part> parts_of_loop(const doctor::Diagnosis& diagnosis,
                                               const Translator& tr) {
  double whole = 0;
  for (const doctor::TimeSpent& part : diagnosis.loop) whole += part.seconds;
  const auto starting =
      std::ranges::find(diagnosis.time, "starting_workers", &doctor::TimeSpent::key);
  std::vector<DoctorSummary::Part> parts;
  for (std::size_t phase = 0; phase < diagnosis.loop.size(); ++phase) {
    const doctor::TimeSpent& part = diagnosis.loop[phase];
    parts.push_back(part_of(tr(part.title), part.seconds, whole));
    parts.back().phase = static_cast<doctor::Phase>(phase);
    if (parts.back().phase != doctor::Phase::loading || starting == diagnosis.time.end()) continue;
    parts.push_back(part_of(tr(starting->title), std::min(starting->seconds, part.seconds), whole));
    parts.back().is_detail = true;
  }
  std::erase_if(parts, [](const auto& part) { return part.share < least_part; });
  return parts;
}

std::vector<DoctorSummary::Line> hottest(const doctor::Diagnosis& diagnosis, const Translator& tr) {
  std::vector<DoctorSummary::Line> lines;
  for (const doctor::HotLine& line : diagnosis.hot_lines) {
    if (lines.size() == most_hot_lines || line.share < least_hot_share) break;
    lines.push_back({line.share, place_of(line.place), printable(line.place.code),
                     name_of(line.phase, diagnosis, tr), printable(line.call)});
  }
  return lines;
}

/// The rules know only some faults. Any other shows only in a profile that tells learning from the
/// rest, and a run that failed may have had one.
Text all_clear_for(const DoctorReport& report) {
  if (report.diagnosis.loop.empty() || report.recording.ending.status != 0)
    return {"No known fault was found.", "没有发现已知的问题。"};
  return {"No fault was found.", "没有发现问题。"};
}

}  // namespace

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
      : recording.mode == "block"
          ? (ending.status != 0
                 ? Text{"the block raised an exception after {0:s}", "代码块运行 {0:s}后抛出异常"}
                 : Text{"the block finished in {0:s}", "代码块运行完毕，用时 {0:s}"})
      : ending.status != 0
          ? Text{"failed with status {1:i} after {0:s}", "运行 {0:s}后失败，退出码 {1:i}"}
          : Text{"finished in {0:s}", "运行完毕，用时 {0:s}"};
  return tr(text, {recording.seconds, ending.status, ending.signal});
}

std::string name_of(doctor::Phase phase, const doctor::Diagnosis& diagnosis, const Translator& tr) {
  return diagnosis.loop.empty() ? "" : tr(diagnosis.loop.at(static_cast<std::size_t>(phase)).title);
}

DoctorSummary::DoctorSummary(const DoctorReport& report)
    : tr(report.language),
      command(shell_command(report.recording.command)),
      ending(ending_of(report.recording, tr)),
      outcomes(outcomes_of(report.recording, tr)),
      time(parts_of_run(report, tr)),
      loop(parts_of_loop(report.diagnosis, tr)),
      hot_title(tr(report.diagnosis.time.empty()
                       ? Text{"The hottest lines, by share of the time after imports",
                              "最耗时的代码行（占导入之后时间的比例）"}
                       : Text{"The hottest lines, by share of the loop",
                              "最耗时的代码行（占循环时间的比例）"})),
      hot_lines(hottest(report.diagnosis, tr)),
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
      all_clear = tr(all_clear_for(report));
      checked = tr.paragraph(report.diagnosis.checked);
    }
  }
  for (const auto& note : report.diagnosis.notes) notes.push_back(tr.paragraph(note.message));
}

}  // namespace sprat::report
