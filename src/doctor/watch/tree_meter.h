// Turns the counters of a tree of processes into samples.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "doctor/recording.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat::doctor {

class Probe;

class TreeMeter {
 public:
  /// Reading PSS takes 0.3% of a core in the long run, or 10% if `eager`. `probe` may be null.
  TreeMeter(Recording& recording, const Probe* probe, bool eager);

  /// Fills in the recording's machine and tree as well. The first call sets the baseline.
  /// This process may be among `members`: then only what its children used is counted, unless
  /// the recording is of a block of its own.
  Sample measure(double now, const std::vector<system::ProcessStatus>& members);

  /// The CPU time that the last call spent on what it does only now and then.
  double occasional_seconds() const { return occasional_seconds_; }

 private:
  /// A sum over processes, which dips when one is read just as its parent reaps it.
  class Counter {
   public:
    double growth(double total);

   private:
    std::optional<double> level_;
    bool dipped_ = false;
  };

  struct Member {
    std::uint64_t birth = 0;
    std::string name;
    bool worker = false;
    bool spawned = false;
    double first_seen = 0;
    double heap = 0;
    std::map<system::ProcessId, system::ThreadStatus> threads;
    std::optional<system::ProcessMemory> memory;
    double heap_at_memory = 0;
  };

  bool is_watcher(system::ProcessId id) const {
    return id == system::this_process() && recording_.mode != "block";
  }
  void update_members(const std::vector<system::ProcessStatus>& members);
  void measure_counters(const std::vector<system::ProcessStatus>& members, double seconds,
                        Sample& sample);
  void measure_threads(double seconds, Sample& sample);
  bool is_memory_due(double now);
  void read_memory();
  void measure_memory(double now, Sample& sample);
  void measure_limits(system::ProcessId largest, Sample& sample);
  void look_at_libraries(system::ProcessId id);

  Recording& recording_;
  const Probe* probe_;
  bool eager_;
  /// Seconds of CPU that a short run may spend on reading PSS.
  static constexpr double most_credit = 0.3;
  double memory_credit_ = most_credit;
  std::vector<std::size_t> cores_;
  std::map<system::ProcessId, Member> members_;
  bool first_ = true;
  double time_ = 0;
  Counter cpu_, own_cpu_, busy_, read_, written_, swapped_in_, kills_, periods_, throttled_;
  double memory_read_ = 0;
  double orphaned_ = 0;  ///< The PSS of ended processes, until the next reading.
  double first_workers_ = 0;
  double libraries_due_ = 0;
  double occasional_seconds_ = 0;
  system::ProcessLimits limits_;
  double others_owed_ = 0;
  double throttled_share_ = 0;
  double least_free_ = std::numeric_limits<double>::infinity();
};

}  // namespace sprat::doctor
