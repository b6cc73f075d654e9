#include "doctor/diagnose.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "doctor/rules/rule.h"

namespace sprat::doctor {
namespace {

std::vector<Finding> run_rules(const Run& run) {
  auto causes = all_causes;
  std::ranges::stable_sort(causes, {}, [](const Cause& each) { return each.rule->tie_break; });
  std::vector<Finding> findings;
  const auto add = [&](std::string_view name, const Rule& rule, std::optional<Finding> finding) {
    if (!finding) return;
    finding->cause = name;
    finding->title = rule.title;
    findings.push_back(std::move(*finding));
  };
  const auto check = [&](auto which, const auto&... arguments) {
    for (const auto& [name, rule] : causes) {
      if (rule->*which != nullptr) add(name, *rule, (rule->*which)(arguments...));
    }
  };
  const bool trying = run.recording.mode == "try";
  for (const Loader& loader : run.script.loaders) {
    const std::size_t first = findings.size();
    if (trying) check(&Rule::check_trials, loader);
    for (const auto& [name, rule] : causes) {
      if (trying || loader.background || rule->check_loader == nullptr) continue;
      if (loader.self_tuning && !rule->judges_sprats_loader) continue;
      add(name, *rule, rule->check_loader(loader, run));
    }
    for (std::size_t i = first; i < findings.size(); ++i) {
      if (findings[i].place.file.empty()) findings[i].place = loader.place;
    }
  }
  if (trying) return findings;
  check(&Rule::check_run, run);
  std::set<const SourceLine*> named;  // A line may take time in two phases.
  for (const Suspect& suspect : run.lines.suspects) {
    if (suspect.block_seconds < 0.1 * run.lines.seconds || named.contains(suspect.line)) continue;
    for (const auto& [name, rule] : causes) {
      const auto cure = rule->cure_line != nullptr ? rule->cure_line(suspect, run) : std::nullopt;
      if (!cure) continue;
      auto finding = line_finding(suspect, run, *cure);
      if (finding) named.insert(suspect.line);
      add(name, *rule, std::move(finding));
      break;
    }
  }
  const auto is_minor = [](const Finding& each) { return each.severity == Severity::info; };
  if (std::ranges::all_of(findings, is_minor)) check(&Rule::check_last, run);
  for (const Finding& finding : std::vector(findings)) {
    std::erase_if(findings, [&](const Finding& each) { return each.cause == finding.replaces; });
  }
  return findings;
}

bool is_worse(const Finding& a, const Finding& b) {
  return std::tie(a.severity, a.weight) > std::tie(b.severity, b.weight);
}

/// Worst first. A real fault takes the rank of the worst of its symptoms, and goes before them.
void order(std::vector<Finding>& findings) {
  for (std::size_t pass = 0; pass < findings.size(); ++pass) {
    for (Finding& root : findings) {
      if (root.severity == Severity::info) continue;
      for (const Finding& symptom : findings) {
        if (std::ranges::count(root.explains, symptom.cause) == 0 || is_worse(root, symptom))
          continue;
        root.severity = symptom.severity;
        root.weight = symptom.weight + 1e-6;
      }
    }
  }
  std::stable_sort(findings.begin(), findings.end(), is_worse);
}

std::vector<TimeSpent> time_spent(const Run& run) {
  const Script& script = run.script;
  if (run.loop <= 0) return {};
  const double importing = std::min(script.import_seconds, script.loop_start);
  double starting = 0;
  double early_trials = 0;
  for (const Loader& loader : script.loaders) {
    if (!loader.background) starting += run.starting_seconds(loader);
    const double began = loader.tuning.trials.empty() ? 0 : loader.tuning.trials[0].began;
    if (began > 0 && began < script.loop_start) {
      early_trials = script.loop_start - std::max(began, importing);
    }
  }
  starting = std::min(starting, run.loader_seconds());
  const double after = std::max(run.recording.seconds - script.loop_end, 0.0);
  const Text trials = script.accelerations.empty() ? Text{"measuring loaders", "测量加载器"}
                                                   : Text{"measuring and tracing", "测量和追踪"};
  return {{"importing", {"importing torch", "导入 torch"}, importing},
          {"before", {"setting up", "准备工作"}, script.loop_start - importing - early_trials},
          {"trials", trials, early_trials + script.trial_seconds},
          {"starting_workers", {"starting and ending workers", "启动和结束工作进程"}, starting},
          {"waiting", {"waiting for batches", "等待批次"}, run.loader_seconds() - starting},
          {"computing", {"computing", "计算"}, run.loop - run.loader_seconds()},
          {"after", {"after the last step", "最后一步之后"}, after}};
}

/// The samples give the shares, and the probe's clock the whole.
std::vector<TimeSpent> loop_by_phase(const Run& run) {
  if (!run.lines.knows_learning) return {};
  const double whole = run.loop > 0 ? run.loop : run.lines.seconds;
  return {{"learning", {"learning", "学习"}, whole * run.lines.share_of(Phase::learning)},
          {"loading", {"loading", "加载"}, whole * run.lines.share_of(Phase::loading)},
          {"other", {"the rest", "其他"}, whole * run.lines.share_of(Phase::other)}};
}

}  // namespace

Diagnosis diagnose(const Recording& recording) {
  const Run run(recording);
  std::vector<Finding> findings = run_rules(run);
  order(findings);
  return {.findings = findings,
          .notes = notes_on(run, findings),
          .time = time_spent(run),
          .command = equivalent_command(run.script),
          .hot_lines = run.lines.hot_lines,
          .phases = run.lines.phases,
          .loop = loop_by_phase(run),
          .checked = what_was_checked(run)};
}

}  // namespace sprat::doctor
