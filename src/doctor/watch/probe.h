// The watcher's side of the Python probe: putting it in place, and collecting what it sends.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "doctor/recording_json.h"
#include "doctor/sampling/sampler.h"
#include "doctor/timeline.h"
#include "system/files.h"
#include "system/processes.h"

namespace sprat::doctor {

class Probe {
 public:
  /// If it cannot be written, the command runs without it and the recording says why.
  Probe();

  /// Where Python finds it. Empty if it could not be written.
  std::string folder() const { return folder_ ? system::path_text(folder_->path()) : ""; }
  /// What the command's environment needs.
  std::vector<std::pair<std::string, std::string>> variables(const std::string& mode) const;

  /// Takes in the messages that have arrived. `now` is the time of the timeline's last sample.
  void collect(double now, Timeline& timeline);

  /// Null if the probe could not be written.
  Sampler* sampler() { return sampler_ ? &*sampler_ : nullptr; }
  /// Samples a stack. Returns the seconds until the next.
  double sample(double now) { return sampler_ ? sampler_->sample(now) : 1; }

  /// Of the process whose loop is being followed, or null.
  const Script* current() const;
  /// Whether the process is known to be a loader's worker, or to train.
  bool is_worker(system::ProcessId id) const { return workers_.contains(id); }
  bool is_trainer(system::ProcessId id) const;
  bool has_seen_workers() const { return has_seen_workers_; }

  void finish(Recording& recording);

 private:
  struct Process {
    system::ProcessId id = 0;
    Script script;
    std::map<double, WorkerMessage> workers;  ///< Sums, for each loader.
  };

  void take_script(Message& message, double origin, Timeline& timeline);
  void take_worker(const WorkerMessage& message);
  void take_rerun(const Rerun& rerun);

  std::optional<system::PrivateFolder> folder_;
  std::optional<Sampler> sampler_;
  std::map<std::string, Process> processes_;
  std::string followed_;
  std::set<system::ProcessId> workers_;
  bool has_seen_workers_ = false;
  double trainers_ = 0;
  Rerun rerun_;
  std::string fault_;
};

}  // namespace sprat::doctor
