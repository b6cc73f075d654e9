#include "doctor/watch/probe.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <span>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "system/environment.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::doctor {

namespace embedded {
/// The path and the text of each of the probe's Python files.
extern const std::span<const std::pair<std::string_view, std::string_view>> files;
}  // namespace embedded

namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_processes = 32;
constexpr std::size_t most_files = 16;
constexpr std::size_t largest_message = std::size_t{1} << 24;

void write_probe(const fs::path& folder) {
  for (const auto& [name, text] : embedded::files) {
    const fs::path path = folder / system::as_path(name).lexically_normal();
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
      fail(tr("{}: cannot write.", system::path_text(path)));
    }
  }
  fs::create_directory(folder / "messages");
  fs::create_directory(folder / "threads");
}

bool has_loop(const Script& script) { return script.loop_end > 0; }

/// Of several processes, the recording keeps the one that ranks highest.
constexpr auto rank = [](const auto& entry) {
  const Script& script = entry.second.script;
  return std::tuple(script.steps > 0, script.loop_end - script.loop_start, script.loaders.size(),
                    !script.error.empty(), -script.imported);
};

void add(Fetch& sum, const Fetch& more) {
  sum.batches += more.batches;
  sum.seconds += more.seconds;
  sum.cpu_seconds += more.cpu_seconds;
  sum.blocked_seconds += more.blocked_seconds;
}

bool is_running(system::ProcessId id) {
  const auto status = system::process_status(id);
  return status && !status->ended;
}

}  // namespace

Probe::Probe() {
  const LanguageScope stored(Language::english);  // A fault goes into the recording.
  try {
    write_probe(folder_.emplace().path());
    sampler_.emplace(folder_->path() / "threads");
  } catch (const std::exception& error) {
    folder_.reset();
    fault_ = error.what();
  }
}

std::vector<std::pair<std::string, std::string>> Probe::variables(const std::string& mode) const {
  if (!folder_) return {};
  std::string path = folder();
  // An empty entry would stand for the current folder.
  if (const std::string own = system::variable("PYTHONPATH").value_or(""); !own.empty()) {
    path += system::path_list_separator + own;
  }
  return {{"PYTHONPATH", path},
          {"SPRAT_DOCTOR_MODE", mode},
          {"SPRAT_DOCTOR_CORES", std::to_string(system::usable_cores())}};
}

void Probe::collect(double now, Timeline& timeline) {
  if (!folder_ || !sampler_) return;
  sampler_->listen(now);
  const std::chrono::duration<double> today = std::chrono::system_clock::now().time_since_epoch();
  std::error_code error;
  // Each process's are in the order of sending.
  for (const fs::path& path : system::files_ending(folder_->path() / "messages", ".json")) {
    try {
      Message message =
          read_message(system::InputFile(system::path_text(path), largest_message).bytes());
      if (message.script) take_script(message, today.count() - now, timeline);
      if (message.rerun) take_rerun(*message.rerun);
      if (message.trace)
        sampler_->add(static_cast<system::ProcessId>(message.process), *message.trace);
      if (message.worker) {
        take_worker(*message.worker);
        workers_.insert(static_cast<system::ProcessId>(message.process));
      }
      if (fault_.empty()) fault_ = message.fault;
    } catch (const Error& malformed) {
      if (fault_.empty()) fault_ = malformed.what();
    }
    fs::remove(path, error);
  }
  std::erase_if(workers_, [](system::ProcessId id) { return !is_running(id); });

  const auto trains_now = [&](const auto& entry) {
    const Script& script = entry.second.script;
    return script.steps > 0 && script.loop_end > now - 2 && is_running(entry.second.id);
  };
  const auto training = std::ranges::count_if(processes_, trains_now);
  trainers_ = std::max(trainers_, static_cast<double>(training));
}

void Probe::take_script(Message& message, double origin, Timeline& timeline) {
  Script& script = *message.script;
  const auto shift = [&](double& time) { time = std::max(time - origin, 0.0); };
  for (double* time : {&script.imported, &script.loop_start, &script.loop_end}) shift(*time);
  script.loop_end = std::max(script.loop_end, script.loop_start);
  for (Setting& each : script.settings) each.place.code = without_secrets(each.place.code);
  for (Loader& loader : script.loaders) {
    loader.opened.code = without_secrets(loader.opened.code);
    has_seen_workers_ |= loader.workers > 0;
    for (Trial& trial : loader.tuning.trials) {
      shift(trial.began);
      shift(trial.ended);
    }
  }

  const auto followed = processes_.find(followed_);
  if (has_loop(script) && (followed == processes_.end() || !is_running(followed->second.id) ||
                           (script.steps > 0 && followed->second.script.steps == 0))) {
    followed_ = message.script_name;
  }
  Process& process = processes_[message.script_name];
  if (message.script_name == followed_) {
    const Script& before = process.script;
    const double from = has_loop(before) ? before.loop_end : script.loop_start;
    timeline.spread(&Sample::steps, from, script.loop_end, script.steps - before.steps);
    timeline.spread(&Sample::waiting, from, script.loop_end, script.waited() - before.waited());
  }
  process.id = static_cast<system::ProcessId>(message.process);
  process.script = std::move(script);

  if (processes_.size() > most_processes) {
    const auto worth = [](const auto& entry) {
      return std::pair(is_running(entry.second.id), rank(entry));
    };
    const auto best = std::ranges::max_element(processes_, {}, rank);
    auto kept = processes_.extract(best);
    processes_.erase(std::ranges::min_element(processes_, {}, worth));
    processes_.insert(std::move(kept));
  }
}

void Probe::take_worker(const WorkerMessage& message) {
  if (processes_.size() > most_processes && !processes_.contains(message.script)) return;
  WorkerMessage& sum = processes_[message.script].workers[message.loader];
  add(sum.fetch, message.fetch);
  sum.cpu_seconds += message.cpu_seconds;
}

void Probe::take_rerun(const Rerun& rerun) {
  rerun_.runs += rerun.runs;
  rerun_.seconds += rerun.seconds;
  rerun_.work_seconds += rerun.work_seconds;
  rerun_.place = rerun.place;
  for (const RereadFile& file : rerun.files) {
    const auto known = std::ranges::find_if(rerun_.files, [&](const auto& old) {
      return old.name == file.name && old.bytes == file.bytes;
    });
    if (known != rerun_.files.end()) {
      known->reads += file.reads;
    } else if (rerun_.files.size() < most_files) {
      rerun_.files.push_back(file);
    }
  }
}

const Script* Probe::current() const {
  const auto followed = processes_.find(followed_);
  return followed == processes_.end() ? nullptr : &followed->second.script;
}

bool Probe::is_trainer(system::ProcessId id) const {
  return std::ranges::any_of(processes_, [&](const auto& entry) {
    return entry.second.id == id && has_loop(entry.second.script);
  });
}

void Probe::finish(Recording& recording) {
  recording.probe_fault = fault_;
  recording.rerun = rerun_;
  recording.tree.trainers = trainers_;
  const auto best = std::ranges::max_element(processes_, {}, rank);
  if (sampler_)
    recording.profile = sampler_->profile(best == processes_.end() ? 0 : best->second.id);
  if (best == processes_.end()) return;
  recording.script = best->second.script;
  for (const auto& [index, sum] : best->second.workers) {
    if (index >= static_cast<double>(recording.script.loaders.size())) continue;
    Loader& loader = recording.script.loaders[static_cast<std::size_t>(index)];
    add(loader.fetch, sum.fetch);
    loader.worker_cpu_seconds = sum.cpu_seconds;
  }
}

}  // namespace sprat::doctor
