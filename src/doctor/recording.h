// All that was measured in one run, as plain data. It holds no verdicts, and its size is bounded.
//
// Every number is a double that is finite and not negative, so that rules can mix counts with
// measures. Times are in seconds from the start of watching, sizes in bytes, shares from 0 to 1.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "doctor/profile.h"

namespace sprat::doctor {

/// Numbers by name, for evidence that only one cause needs. Whoever measures one just adds it: the
/// probe under the key "extra", or a meter in doctor/watch.
struct Extra {
  std::map<std::string, double> values;

  /// 0 if it was not measured, as in an older recording.
  double operator[](const std::string& key) const {
    return values.contains(key) ? values.at(key) : 0;
  }
};

/// A line of the script. The file is empty if it is unknown.
struct Place {
  std::string file;
  double line = 0;
  std::string code;
};

inline Place place_of(const SourceLine& line) { return {line.file, line.line, line.code}; }

/// The making of batches: `__getitem__` and collation. Only a sample of them may be timed.
struct Fetch {
  double batches = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  double blocked_seconds = 0;  ///< Neither running nor waiting for a core.
};

/// One count of workers, measured without training.
struct Trial {
  double workers = 0;
  bool persistent = false;
  double length = 0;  ///< Batches in an epoch; 0 if unknown.
  double batch_seconds = 0;
  double start_seconds = 0;  ///< Until the first batch.
  double began = 0;
  double ended = 0;
  std::string error;
};

struct Tuning {
  double given_workers = 0;
  bool given_persistent = false;
  double workers = 0;
  bool persistent = false;
  std::string left_alone;  ///< A code for the reason, if there is one.
  std::vector<Trial> trials;

  bool changes() const { return workers != given_workers || persistent != given_persistent; }
  bool exists() const { return !trials.empty() || !left_alone.empty(); }
};

/// What came of giving a loader's batches to sprat's, under --apply.
struct Gathering {
  double epochs = 0;  ///< In which they were gathered whole.
  double spared_workers = 0;
  std::string left_alone;  ///< A code for the reason, from the first epoch in which they were not.
};

struct Loader {
  Place place;
  Place opened;  ///< The line that makes its iterators.
  std::string dataset;
  double rows = 0;
  double batch_size = 0;
  double batch_bytes = 0;
  double workers = 0;
  double prefetch = 0;
  std::string start_method;
  bool persistent = false;
  bool pinned = false;
  bool shuffled = false;
  bool stream = false;
  bool per_item = false;     ///< A batch is collated from single rows.
  bool background = false;   ///< Its waits hold up some other thread than the loop's.
  bool self_tuning = false;  ///< It is sprat's, and chooses its own workers.

  double epochs = 0;
  double batches = 0;
  double starts = 0;              ///< Of a set of workers.
  double start_seconds = 0;       ///< Launching and ending them.
  double first_wait_seconds = 0;  ///< For each new worker's first batch.
  double wait_seconds = 0;        ///< For all other batches.
  double wait_cpu_seconds = 0;    ///< Spent in those waits on taking batches from workers.
  double between_seconds = 0;     ///< From getting a batch to asking for the next.
  double worker_cpu_seconds = 0;  ///< Fetching included, imports not.
  Fetch fetch;
  Tuning tuning;
  Gathering gathering;
  Extra extra;

  double waited() const { return start_seconds + first_wait_seconds + wait_seconds; }
};

struct Model {
  std::string device;  ///< As torch writes it. Empty if no step was seen.
  double weights = 0;
  double nodes = 0;       ///< Of a step's autograd graph.
  double operations = 0;  ///< Floating-point, in a step; 0 if unknown.
  Place place;            ///< Of `backward`.
};

/// What came of giving models to sprat's engine under --apply: those of one class, called at one
/// line.
struct Acceleration {
  std::string model;  ///< Its class; empty if none was found.
  std::string optimizer;
  Place place;  ///< Of the call, or else of the optimiser's step.
  double count = 0;
  double steps = 0;   ///< On the engine,
  double passes = 0;  ///< as were these calls with gradients.
  bool dropout = false;
  bool idle_bias = false;  ///< One that BatchNorm cancels, and that rounding errors then move.
  std::string left_alone;  ///< A code for the reason, if there is one,
  std::string reason;      ///< with the package's words or some names.
  Place reason_place;
};

/// A model that `sprat train --plain` can train. Otherwise `widths` is empty.
struct Network {
  std::vector<double> widths;
  std::string activation;
  bool regression = false;
  double batch_size = 0;
  std::string optimizer;
  double lr = 0;
  double momentum = 0;
  double weight_decay = 0;
  std::string table;
};

/// A call that waits for the GPU in every step.
struct Sync {
  std::string call;
  Place place;
};

/// A switch of torch's or of the process that can make a whole script slow.
struct Setting {
  std::string name;
  Place place;       ///< The line that set it, if that is known.
  double share = 0;  ///< Of the steps that were looked at, those in which it was on.
};

/// What the probe saw in the process that trained longest.
struct Script {
  std::string python;
  std::string torch;       ///< Empty if no process imported it.
  std::string framework;   ///< "keras on jax", if there is one that counts the steps.
  std::string torch_cuda;  ///< Empty for a CPU build.
  std::vector<std::string> architectures;
  bool gpus_hidden = false;
  bool duplicate_allowed = false;
  std::string gpu_uuid;
  double threads = 0;
  double imported = 0;
  double import_seconds = 0;
  double import_heap = 0;  ///< What a process holds once it has imported torch.

  double loop_start = 0;
  double loop_end = 0;
  double trial_seconds = 0;  ///< Within the loop.
  double steps = 0;
  double step_seconds = 0;  ///< The median, without waits for batches.
  double allocated = 0;     ///< The latest reading, as is the next; 0 if unknown.
  double gpu_heap = 0;
  std::vector<Loader> loaders;
  Model model;
  Network network;
  std::vector<Sync> syncs;
  std::vector<Setting> settings;
  Place kept_graph;
  std::string error;
  bool ended_early = false;  ///< By --try-workers.
  /// sprat's, in this Python: "used", "missing", "old" or "broken". Empty unless --apply sought it.
  std::string package;
  std::string package_fault;
  std::vector<Acceleration> accelerations;
  Extra extra;

  /// Without the probe's own trials.
  double loop_seconds() const { return std::max(loop_end - loop_start - trial_seconds, 0.0); }

  /// For the loaders that hold up the loop.
  double waited() const {
    double seconds = 0;
    for (const Loader& loader : loaders) seconds += loader.background ? 0 : loader.waited();
    return seconds;
  }

  /// One that is off, if the probe says nothing of it.
  Setting setting(const std::string& name) const {
    const auto found = std::ranges::find(settings, name, &Setting::name);
    return found == settings.end() ? Setting{} : *found;
  }

  /// Those of which it also made the passes.
  double engine_steps() const {
    double sum = 0;
    for (const Acceleration& each : accelerations) sum += std::min(each.steps, each.passes);
    return sum;
  }
};

struct RereadFile {
  std::string name;
  double bytes = 0;
  double reads = 0;
  Place place;
};

/// The script's top level, run again in new processes. The first run is not counted.
struct Rerun {
  double runs = 0;
  double seconds = 0;
  double work_seconds = 0;  ///< Without imports and waits for a core.
  Place place;
  std::vector<RereadFile> files;
};

/// The stretch from the sample before to `time`. Values are means unless they say otherwise.
struct Sample {
  double time = 0;
  double cpu = 0;         ///< Cores.
  double others = 0;      ///< Cores that other programs took.
  double busiest = 0;     ///< The busiest thread's share of a core.
  double runnable = 0;    ///< Threads running or ready to, without each worker's first.
  double queued = 0;      ///< Threads ready to run, without a core.
  double worker_cpu = 0;  ///< Cores.
  double throttled = 0;   ///< The share of the quota's periods.
  double confined = 0;    ///< The share of time in which the workers had one core among them.
  double blocked = 0;     ///< The share of time in which a thread waited for storage.
  double read = 0;        ///< Bytes a second.
  double written = 0;
  double processes = 0;  ///< The most, as are the next five.
  double threads = 0;
  double workers = 0;
  double memory = 0;  ///< PSS.
  double swapped = 0;
  double shared_memory = 0;
  double heap = 0;       ///< The largest process's. The least, as are the next three.
  double allocated = 0;  ///< The part of the heap that has not been freed.
  double gpu_heap = 0;
  double free_memory = 0;
  double swapped_in = 0;  ///< Bytes a second, on the whole machine.
  double gpu = 0;
  double gpu_idle = 0;  ///< The share of readings under 10%.
  double gpu_busy = 0;  ///< The share of readings over 70%.
  double gpu_memory = 0;
  double steps = 0;    ///< In a second.
  double waiting = 0;  ///< The share of time in which the loop waited for a loader.
};

using Column = double Sample::*;
/// Every member of Sample.
std::vector<Column> sample_columns();

struct Gpu {
  std::string name;
  double capability = 0;  ///< 61 for compute 6.1.
  double memory = 0;
};

struct Machine {
  double cores = 0;
  double quota = 0;   ///< In cores; 0 for none.
  double memory = 0;  ///< The limit that came nearest.
  bool memory_is_container = false;
  double shared_memory = 0;
  std::vector<Gpu> gpus;  ///< The one that the samples describe comes first.
  double cuda_version = 0;
  bool gpu_measured = false;
  std::string gpu_fault;
};

struct Ending {
  /// "exit", "signal", "time_limit"; for a process that was running already, "gone" or "detached".
  std::string kind;
  double status = 0;
  std::string signal;
  double left_behind = 0;  ///< Processes that outlived the command and were ended.
};

/// What stood out in the tree of processes.
struct Tree {
  std::string largest_name;
  double largest_heap = 0;
  double worker_memory = 0;  ///< The most that workers held unshared,
  double worker_count = 0;   ///< and how many they were.
  double workers_seen = 0;
  double memory_kills = 0;  ///< On the whole machine.
  std::vector<std::string> openmp;
  bool duplicate_allowed = false;
  bool uses_cuda = false;
  double trainers = 0;  ///< The most processes that trained at one time.
  Extra extra;
};

struct Recording {
  std::vector<std::string> command;
  std::string mode;   ///< "watch", "try", "apply", "attach" or "block".
  std::string label;  ///< Set by hand on a recording that is not what it seems: "synthetic".
  double seconds = 0;
  double own_cpu_seconds = 0;  ///< The watcher's.
  std::string probe_fault;
  Ending ending;
  Machine machine;
  Tree tree;
  Script script;
  Rerun rerun;
  Profile profile;
  std::vector<Sample> samples;
};

}  // namespace sprat::doctor
