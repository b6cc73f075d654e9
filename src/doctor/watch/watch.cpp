#include "doctor/watch.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <limits>
#include <tuple>

#include "base/error.h"
#include "doctor/timeline.h"
#include "doctor/watch/gpu_meter.h"
#include "doctor/watch/probe.h"
#include "doctor/watch/tree_meter.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat::doctor {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double shortest_period = 0.1;
constexpr double longest_period = 1;
std::string give_room() { return tr("Set TMPDIR, or TMP on Windows, to one with room."); }

class Watcher {
 public:
  /// Under "try" it spares no effort, for a trial of workers lasts only a second.
  Watcher(system::ProcessTree& tree, Probe* probe, const std::string& mode)
      : tree_(tree),
        probe_(probe),
        budget_(mode == "try" ? 0.1 : 0.008),
        recording_{.mode = mode},
        meter_(recording_, probe, mode == "try"),
        stack_due_(probe == nullptr || mode == "try" ? never : 0) {
    Sample baseline = meter_.measure(0, members_ = tree_.members());
    gpu_.measure(members_, {}, baseline);
    start_ = Clock::now();
  }

  double now() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  double due() const { return std::min(due_, stack_due_); }
  const std::vector<system::ProcessStatus>& members() const { return members_; }

  /// Takes whichever samples are due.
  void poll() {
    if (const double time = now(); time >= stack_due_) stack_due_ = time + probe_->sample(time);
    if (now() >= due_) sample();
  }

  void sample() {
    const double began = system::thread_cpu_seconds();
    const double time = now();
    members_ = tree_.members();
    Sample sample = meter_.measure(time, members_);
    const Script* script = probe_ != nullptr ? probe_->current() : nullptr;
    gpu_.measure(members_, script != nullptr ? script->gpu_uuid : "", sample);
    if (script != nullptr) {
      sample.allocated = script->allocated;
      sample.gpu_heap = script->gpu_heap;
    }
    timeline_.add(sample);
    if (probe_ != nullptr) probe_->collect(now(), timeline_);

    const double cost = system::thread_cpu_seconds() - began;
    // A short loop needs all the samples that it can get, and a long one does not.
    const bool is_long = script != nullptr && script->loop_end > script->loop_start + 4;
    const double period = (cost - meter_.occasional_seconds()) / (is_long ? budget_ / 4 : budget_);
    due_ = now() + std::clamp(period, shortest_period, longest_period);
    recording_.seconds = time;
  }

  Recording finish(const std::vector<std::string>& command, const Ending& ending) {
    recording_.command = command;
    recording_.ending = ending;
    if (probe_ != nullptr) {
      probe_->collect(now(), timeline_);
      probe_->finish(recording_);
    }
    gpu_.finish(recording_);
    recording_.samples = timeline_.samples();
    for (Sample& sample : recording_.samples) sample.waiting = std::min(sample.waiting, 1.0);
    for (const Column column : sample_columns()) {
      for (Sample& sample : recording_.samples) {
        double& value = sample.*column;  // More digits would only fill the file.
        value = value > 1e6 ? std::round(value) : std::round(value * 1000) / 1000;
      }
    }
    return std::move(recording_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  system::ProcessTree& tree_;
  Probe* probe_;
  double budget_;  ///< The share of a core that sampling the processes may take.
  Recording recording_;
  TreeMeter meter_;
  GpuMeter gpu_;
  Timeline timeline_;
  std::vector<system::ProcessStatus> members_;
  Clock::time_point start_;
  double due_ = shortest_period / 2;
  double stack_due_;
};

/// A loader's workers may outlive a block, and announce themselves only once. There is one block at
/// a time.
std::vector<Announcement>& lasting_workers() {
  static std::vector<Announcement> workers;
  return workers;
}

/// Ends what is left of a command: after `delay` by asking, and later by force. Returns how
/// many processes had to be asked.
double end_all(system::ProcessTree& tree, system::Child& child, double delay) {
  constexpr double grace = 3;
  constexpr double give_up = 10;  // Stuck in the kernel, or another user's.
  const auto start = std::chrono::steady_clock::now();
  std::optional<double> asked;
  for (;; child.wait(0.02)) {
    std::vector<system::ProcessStatus> left = tree.members();
    std::erase_if(
        left, [](const system::ProcessStatus& each) { return each.id == system::this_process(); });
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    const double overdue = waited.count() - delay;
    if (left.empty() || overdue > give_up) return asked.value_or(0);
    if (overdue < 0 || (asked && overdue < grace)) continue;
    for (const system::ProcessStatus& each : left) system::end_process(each.id, asked.has_value());
    if (!asked) asked = static_cast<double>(left.size());
  }
}

}  // namespace

Recording watch_command(const system::Child::Options& command, Mode mode,
                        std::optional<double> time_limit, system::HeldSignals& signals) {
  const std::string mode_name = mode == Mode::watch   ? "watch"
                                : mode == Mode::apply ? "apply"
                                                      : "try";
  Probe probe;
  system::Child::Options options = command;
  options.variables = probe.variables(mode_name);
  if (options.variables.empty() && mode == Mode::try_workers) {
    fail(tr("the probe could not be written to a temporary folder."), give_room());
  }
  system::ProcessTree tree(system::this_process());
  tree.disown();  // A shell may have left us children, as in `2> >(tee log)`.
  Watcher watcher(tree, &probe, mode_name);
  system::Child child(options, signals);

  const double limit = time_limit.value_or(never);
  for (bool over = false; !over;) {
    child.wait(std::min(watcher.due(), limit) - watcher.now());
    over = child.exit() || watcher.now() >= limit;
    if (!over) watcher.poll();
  }
  watcher.sample();

  Ending ending{.kind = "time_limit"};
  if (const auto exit = child.exit()) {
    ending = {exit->signal != 0 ? "signal" : "exit", static_cast<double>(exit->status),
              exit->signal != 0 ? system::signal_name(exit->signal) : ""};
    ending.left_behind = end_all(tree, child, 2);
  } else {
    end_all(tree, child, 0);
  }
  return watcher.finish(command.command, ending);
}

Recording watch_process(system::ProcessId id, std::optional<double> time_limit,
                        system::HeldSignals& signals) {
  const auto runs = [&](const system::ProcessStatus& each) { return each.id == id && !each.ended; };
  system::ProcessTree tree(id);
  Watcher watcher(tree, nullptr, "attach");
  const auto is_there = [&] { return std::ranges::any_of(watcher.members(), runs); };
  if (!is_there()) fail(tr("--pid {}: no such process.", id));
  const std::vector<std::string> command = system::process_command(id);

  const double limit = time_limit.value_or(never);
  Ending ending;
  while (ending.kind.empty()) {
    const auto signal = signals.wait(std::min(watcher.due(), limit) - watcher.now());
    watcher.sample();
    if (signal) {
      ending = {"detached", 128.0 + signal->number, system::signal_name(signal->number)};
    } else if (!is_there()) {
      ending.kind = "gone";
    } else if (watcher.now() >= limit) {
      ending.kind = "detached";
    }
  }
  return watcher.finish(command, ending);
}

struct BlockWatch::State {
  system::ProcessId process = system::this_process();
  Probe probe;
  std::promise<Ending> ending;
  std::future<Recording> recording;
};

BlockWatch::BlockWatch() : state_(std::make_unique<State>()) {
  if (folder().empty()) {
    fail(tr("the probe could not be written to a temporary folder."), give_room());
  }
  for (const Announcement& said : lasting_workers()) state_->probe.sampler()->admit(said, 0);
  const auto watch = [&probe = state_->probe](std::future<Ending> ending) {
    system::ProcessTree tree(system::this_process());
    Watcher watcher(tree, &probe, "block");
    const auto pause = [&] { return std::chrono::duration<double>(watcher.due() - watcher.now()); };
    while (ending.wait_for(pause()) == std::future_status::timeout) watcher.poll();
    watcher.sample();
    return watcher.finish({}, ending.get());
  };
  variables_ = state_->probe.variables("watch");
  state_->recording = std::async(std::launch::async, watch, state_->ending.get_future());
}

BlockWatch::~BlockWatch() {
  // In a fork, the thread and the folder are the parent's.
  if (state_->process != system::this_process()) {
    std::ignore = state_.release();
  } else if (state_->recording.valid()) {
    state_->ending.set_value({});
  }
}

std::string BlockWatch::folder() const { return state_->probe.folder(); }

Recording BlockWatch::finish(const Ending& ending) {
  state_->ending.set_value(ending);
  Recording recording = state_->recording.get();
  lasting_workers() = state_->probe.sampler()->workers();
  return recording;
}

}  // namespace sprat::doctor
