#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "doctor/run.h"

namespace sprat::doctor {
namespace {

std::optional<Finding> starved(const Run& run) {
  const auto use = run.gpu_use();
  if (!use || *use > 0.85) return {};
  const double idle = 1 - *use;
  if (run.loop <= 0) {
    const double workers = std::min(run.working.most(&Sample::workers), run.cores);
    const double busy = std::min(ratio(run.working.mean(&Sample::worker_cpu), workers), 1.0);
    if (busy < 0.8 || *use > 0.7) return {};
    auto finding = run.costing(Cause::gpu_starved, {idle * run.working.seconds(), true});
    if (!finding) return {};
    finding->evidence = {gpu_shape(run), {Say::workers_saturated, {busy}}};
    finding->fix = {{Say::mend_loader}};
    return finding;
  }

  // Gaps that are shorter than a sample cannot line up, and can only be compared in sum.
  const double waiting = ratio(run.loader_seconds(), run.loop);
  const bool line_up = run.working.correlation(&Sample::waiting, &Sample::gpu) < -0.5;
  if (!line_up && waiting < 0.4 * idle) return {};
  auto finding = run.costing(Cause::gpu_starved, {run.exposed(run.loader_seconds())});
  if (!finding) return {};
  finding->evidence = {gpu_shape(run), {line_up ? Say::gaps_line_up : Say::gaps_match, {waiting}}};
  finding->fix = {{Say::mend_loader}};
  const auto lost = [](const Loader& each) { return each.first_wait_seconds + each.wait_seconds; };
  finding->place =
      std::max_element(run.script.loaders.begin(), run.script.loaders.end(), [&](auto& a, auto& b) {
        return lost(a) < lost(b);
      })->place;
  return finding;
}

std::string as_written(const std::string& call) {
  if (call == "__repr__" || call == "__format__") return "print()";
  if (call == "synchronize") return "torch.cuda.synchronize()";
  if (call == "to") return ".to(\"cpu\")";
  if (call.size() > 4 && call.starts_with("__")) return call.substr(2, call.size() - 4) + "()";
  return "." + call + "()";
}

std::optional<Finding> syncs(const Run& run) {
  const std::vector<Sync>& calls = run.script.syncs;
  if (calls.empty() || !run.on_gpu()) return {};
  Finding finding{.cause = Cause::sync_every_step};
  if (const auto use = run.gpu_use()) {
    // Script and GPU take turns. Side by side, the shorter of their two parts would be hidden.
    const double stepping = run.loop - run.loader_seconds();
    const double busy = std::min(*use * run.loop, stepping);
    const Saving saving{std::min(busy, stepping - busy), true};
    finding = run.costing(Cause::sync_every_step, saving).value_or(finding);
    finding.saving = saving;
  } else if (run.script.step_seconds < 0.02) {
    finding.severity = Severity::warning;
  }
  finding.evidence = {{Say::syncs_each_step, {as_written(calls[0].call)}}};
  for (std::size_t i = 1; i < std::min<std::size_t>(calls.size(), 3); ++i) {
    finding.evidence.push_back({Say::more_syncs, {as_written(calls[i].call), calls[i].place.line}});
  }
  finding.fix = {{Say::accumulate_on_device}};
  finding.place = calls[0].place;
  return finding;
}

/// Machine code runs on later cards of its generation, and PTX on all later cards.
bool is_built_for(const std::vector<std::string>& architectures, double capability) {
  return std::any_of(architectures.begin(), architectures.end(), [&](const std::string& name) {
    const double built = leading_number(name.substr(name.find('_') + 1)).value_or(0);
    return built <= capability &&
           (name.starts_with("compute_") || std::floor(built / 10) == std::floor(capability / 10));
  });
}

std::optional<Finding> unused(const Run& run) {
  const Script& script = run.script;
  if (run.machine.gpus.empty() || script.torch.empty()) return {};
  const bool refused = script.steps == 0 && (script.error.find("CUDA") != std::string::npos ||
                                             script.error.find("NVIDIA") != std::string::npos);
  if (script.model.device != "cpu" && !refused) return {};

  const Gpu& gpu = run.machine.gpus[0];
  const double driver = std::floor(run.machine.cuda_version / 1000);
  Finding finding{.cause = Cause::gpu_unused,
                  .severity = refused ? Severity::critical : Severity::warning,
                  .place = script.model.place,
                  .weight = 0.9};
  const auto say = [&](Say evidence, std::vector<Value> values, Say fix) {
    values.insert(values.begin(), gpu.name);
    finding.evidence = {{evidence, std::move(values)}};
    finding.fix = {{fix}};
  };
  if (script.torch_cuda.empty()) {
    say(Say::cpu_build, {script.torch}, Say::install_cuda_build);
  } else if (gpu.capability > 0 && !script.architectures.empty() &&
             !is_built_for(script.architectures, gpu.capability)) {
    say(Say::card_unsupported,
        {fmt::format("{:.1f}", gpu.capability / 10), script.torch,
         fmt::format("{}", fmt::join(script.architectures, ", "))},
        Say::install_other_build);
  } else if (driver > 0 && driver < leading_number(script.torch_cuda).value_or(0)) {
    say(Say::driver_too_old, {driver, script.torch_cuda}, Say::update_driver);
  } else if (script.gpus_hidden) {
    say(Say::gpus_hidden, {}, Say::unhide_gpus);
    if (!refused) finding.severity = Severity::info;
  } else if (!refused) {
    say(Say::model_not_moved, {}, Say::move_model);
  } else {
    return {};
  }
  if (!refused && is_overhead_bound(run)) {
    finding.severity = Severity::info;
    finding.fix = {{Say::stay_on_cpu}};
  }
  return finding;
}

std::optional<Finding> spin_wait(const Run& run) {
  const auto use = run.gpu_use();
  const double busiest = run.working.mean(&Sample::busiest);
  if (!use || *use < 0.85 || busiest < 0.85) return {};
  return Finding{.cause = Cause::gpu_spin_wait,
                 .evidence = {{Say::spins, {busiest, *use}}},
                 .fix = {{Say::spin_is_harmless}},
                 .weight = 0.6};
}

}  // namespace

/// A comb has its 5th percentile under 10% and its 95th over 70%.
Phrase gpu_shape(const Run& run) {
  const bool comb =
      run.working.mean(&Sample::gpu_idle) > 0.05 && run.working.mean(&Sample::gpu_busy) > 0.05;
  return {comb ? Say::gpu_comb : Say::gpu_low, {run.gpu_use().value_or(0)}};
}

void judge_gpu(const Run& run, Findings& findings) {
  // A starved GPU is the symptom of any fault that was found in a loader.
  for (Finding& finding : findings) {
    for (const Cause cause : {Cause::too_many_workers, Cause::too_few_workers,
                              Cause::worker_respawn, Cause::per_item_fetch}) {
      if (finding.cause == cause && finding.saving) finding.explains.push_back(Cause::gpu_starved);
    }
  }
  for (const auto rule : {starved, syncs, unused, spin_wait}) {
    if (auto finding = rule(run)) findings.push_back(std::move(*finding));
  }
}

}  // namespace sprat::doctor
