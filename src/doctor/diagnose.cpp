#include "doctor/diagnose.h"

#include <algorithm>
#include <tuple>

#include "doctor/rules/rule.h"

namespace sprat::doctor {
namespace {

std::vector<Finding> run_rules(const Run& run) {
  auto causes = all_causes;
  std::ranges::stable_sort(causes, {}, [](const Cause& each) { return each.rule->tie_break; });
  std::vector<Finding> findings;
  const auto check = [&](auto which, const auto&... arguments) {
    for (const auto& [name, rule] : causes) {
      auto finding = rule->*which != nullptr ? (rule->*which)(arguments...) : std::nullopt;
      if (!finding) continue;
      finding->cause = name;
      finding->title = rule->title;
      findings.push_back(std::move(*finding));
    }
  };
  const bool trying = run.recording.mode == "try";
  for (const Loader& loader : run.script.loaders) {
    const std::size_t first = findings.size();
    if (trying) check(&Rule::check_trials, loader);
    if (!trying && !loader.background) check(&Rule::check_loader, loader, run);
    for (std::size_t i = first; i < findings.size(); ++i) findings[i].place = loader.place;
  }
  if (!trying) check(&Rule::check_run, run);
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

}  // namespace

Diagnosis diagnose(const Recording& recording) {
  const Run run(recording);
  std::vector<Finding> findings = run_rules(run);
  order(findings);
  return {findings, notes_on(run, findings), time_spent(run), equivalent_command(run.script)};
}

}  // namespace sprat::doctor
