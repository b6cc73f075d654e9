#include "doctor/watch/tree_meter.h"

#include <algorithm>
#include <set>

#include "doctor/watch/probe.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::doctor {
namespace {

constexpr std::string_view worker_name = "pt_data_worker";

bool is_spawned(system::ProcessId id) {
  const std::vector<std::string> command = system::process_command(id);
  return !command.empty() && command.back() == "--multiprocessing-fork";
}

bool is_openmp(const std::string& file) {
  for (const std::string_view stem : {"libgomp", "libiomp5", "libiomp5md", "libomp", "libomp140"}) {
    if (!file.starts_with(stem) || file.size() == stem.size()) continue;
    if (file[stem.size()] == '.' || file[stem.size()] == '-') return true;
  }
  return false;
}

}  // namespace

double TreeMeter::Counter::growth(double total) {
  const double growth = total - level_.value_or(total);
  // A dip that lasts is a process that left with its count.
  if (growth >= 0 || dipped_) level_ = total;
  dipped_ = growth < 0 && !dipped_;
  return std::max(growth, 0.0);
}

TreeMeter::TreeMeter(Recording& recording, const Probe* probe, bool eager)
    : recording_(recording),
      probe_(probe),
      eager_(eager),
      cores_(system::allowed_cores(system::this_process())) {
  recording_.machine.cores = static_cast<double>(std::max<std::size_t>(cores_.size(), 1));
}

Sample TreeMeter::measure(double now, const std::vector<system::ProcessStatus>& members) {
  Sample sample{.time = now};
  const double seconds = std::max(now - time_, 1e-3);
  occasional_seconds_ = 0;
  update_members(members);
  measure_counters(members, seconds, sample);
  measure_threads(seconds, sample);
  measure_memory(now, sample);

  system::ProcessId largest = first_ ? system::this_process() : 0;
  for (const auto& [id, member] : members_) {
    // A forked worker's heap includes its parent's.
    if (member.heap > recording_.tree.largest_heap * (member.worker ? 1.25 : 1)) {
      recording_.tree.largest_heap = member.heap;
      recording_.tree.largest_name = member.name;
    }
    if (member.worker || member.heap <= sample.heap) continue;
    sample.heap = member.heap;
    largest = id;
  }
  measure_limits(largest, sample);
  if (sample.heap > 0 && now >= libraries_due_) {
    const double began = system::thread_cpu_seconds();
    look_at_libraries(largest);
    occasional_seconds_ += system::thread_cpu_seconds() - began;
    libraries_due_ = now + std::clamp(now / 6, 0.3, 60.0);
  }
  time_ = now;
  first_ = false;
  return sample;
}

void TreeMeter::update_members(const std::vector<system::ProcessStatus>& members) {
  std::map<system::ProcessId, Member> current;
  for (const system::ProcessStatus& status : members) {
    if (status.ended || is_watcher(status.id)) continue;
    Member& member = current[status.id];
    const auto known = members_.find(status.id);
    if (known != members_.end() && known->second.birth == status.birth) {
      member = std::move(known->second);
    } else {
      member.spawned = is_spawned(status.id);
      member.first_seen = time_;
    }
    member.birth = status.birth;
    member.name = status.name;
    member.heap = system::process_heap(status.id).value_or(0);

    // A spawned worker takes its name only after its imports, which may be most of its life.
    const bool reported =
        probe_ != nullptr &&
        (probe_->is_worker(status.id) ||
         (member.spawned && probe_->has_seen_workers() && !probe_->is_trainer(status.id)));
    const bool worker = reported || status.name == worker_name;
    if (worker && !member.worker) ++recording_.tree.workers_seen;
    member.worker = worker;
  }
  for (const auto& [id, member] : members_) {
    if (current.contains(id) || !member.memory) continue;
    orphaned_ += std::max(member.memory->proportional - member.memory->unshared, 0.0);
  }
  if (current.empty()) orphaned_ = 0;
  members_ = std::move(current);
}

void TreeMeter::measure_counters(const std::vector<system::ProcessStatus>& members, double seconds,
                                 Sample& sample) {
  double cpu = 0;
  system::ProcessIo io;
  for (const system::ProcessStatus& status : members) {
    cpu += status.reaped_cpu_seconds + (is_watcher(status.id) ? 0 : status.cpu_seconds);
    const system::ProcessIo own = system::process_io(status.id).value_or(system::ProcessIo{});
    io.read += own.read;
    io.written += own.written;
  }
  sample.cpu = cpu_.growth(cpu) / seconds;
  sample.read = read_.growth(io.read) / seconds;
  sample.written = written_.growth(io.written) / seconds;

  recording_.own_cpu_seconds = system::thread_cpu_seconds();
  const double rest =
      busy_.growth(system::busy_seconds(cores_)) - own_cpu_.growth(recording_.own_cpu_seconds);
  // The two clocks tick apart, so what one is ahead in this sample is taken from the next.
  const double others = rest - sample.cpu * seconds + others_owed_;
  others_owed_ = std::clamp(others, -seconds, 0.0);
  sample.others = std::max(others, 0.0) / seconds;

  const system::MemoryEvents events = system::memory_events();
  sample.swapped_in = swapped_in_.growth(events.swapped_in) / seconds;
  recording_.tree.memory_kills += kills_.growth(events.kills);
}

void TreeMeter::measure_threads(double seconds, Sample& sample) {
  std::set<std::size_t> worker_cores;
  std::set<std::size_t> busy_cores;  // Open to any thread that wants to run.
  for (auto& [id, member] : members_) {
    std::map<system::ProcessId, system::ThreadStatus> threads;
    double most_wanted = 0;
    for (const system::ThreadStatus& thread : system::process_threads(id)) {
      const system::ThreadStatus before = first_ ? thread : member.threads[thread.id];
      const double ran = std::max(thread.cpu_seconds - before.cpu_seconds, 0.0) / seconds;
      const double queued = std::max(thread.queued_seconds - before.queued_seconds, 0.0) / seconds;
      threads[thread.id] = thread;
      sample.runnable += ran + queued;
      sample.queued += queued;
      most_wanted = std::max(most_wanted, ran + queued);
      if (thread.blocked) sample.blocked = 1;
      if (member.worker) sample.worker_cpu += ran;
      if (!member.worker) sample.busiest = std::max(sample.busiest, std::min(ran, 1.0));
      if (ran + queued > 0.05 && busy_cores.size() < 2) {
        for (const std::size_t core : system::allowed_cores(thread.id)) busy_cores.insert(core);
      }
    }
    member.threads = std::move(threads);
    sample.threads += static_cast<double>(member.threads.size());
    ++sample.processes;
    if (!member.worker) continue;
    ++sample.workers;
    sample.runnable = std::max(sample.runnable - most_wanted, 0.0);
    for (const std::size_t core : system::allowed_cores(id)) worker_cores.insert(core);
  }
  const bool one_core = busy_cores.size() == 1 || (sample.workers > 1 && worker_cores.size() == 1);
  sample.confined = one_core && cores_.size() > 1 ? 1 : 0;
}

/// Workers copy most of what they will soon after they start, so readings begin close together
/// then, and spread out.
bool TreeMeter::is_memory_due(double now) {
  memory_credit_ = std::min(memory_credit_ + (now - time_) * (eager_ ? 0.1 : 0.003), most_credit);
  if (recording_.tree.workers_seen == 0) first_workers_ = now;
  const auto is_new = [](const auto& entry) { return !entry.second.memory; };
  const bool changed = orphaned_ > 0 || std::ranges::any_of(members_, is_new);
  const double age = now - (recording_.tree.workers_seen > 0 ? first_workers_ : 0);
  const double pause = std::clamp(age / 2, 0.4, changed ? 1.0 : 30.0);
  // Processes that come and go in a moment hold little, and are not worth reading every time.
  const auto is_young = [&](const auto& entry) { return now - entry.second.first_seen < 0.5; };
  const bool churning = recording_.tree.worker_count > 0 && now - memory_read_ < 10 &&
                        std::ranges::any_of(members_, is_young);
  if (churning && !eager_) return false;
  return memory_credit_ > 0 && (eager_ || memory_read_ == 0 || now - memory_read_ >= pause);
}

/// For all at once, since each share depends on the others. If one ends meanwhile, the pages that
/// it shared would count more than once, so the reading is dropped.
void TreeMeter::read_memory() {
  std::map<system::ProcessId, system::ProcessMemory> readings;
  for (const auto& [id, member] : members_)
    readings[id] = system::process_memory(id).value_or(system::ProcessMemory{});
  for (const auto& [id, member] : members_) {
    if (member.heap > 0 && system::process_heap(id).value_or(0) == 0) return;
  }
  orphaned_ = 0;
  for (auto& [id, member] : members_) {
    member.memory = readings[id];
    member.heap_at_memory = member.heap;
  }
}

/// Between readings, a process's memory is taken to move with its heap.
void TreeMeter::measure_memory(double now, Sample& sample) {
  if (is_memory_due(now)) {
    const double began = system::thread_cpu_seconds();
    read_memory();
    occasional_seconds_ += system::thread_cpu_seconds() - began;
    memory_credit_ -= occasional_seconds_;
    memory_read_ = now;
  }

  sample.memory = orphaned_;
  double worker_memory = 0;
  double worker_count = 0;
  for (const auto& [id, member] : members_) {
    if (!member.memory) continue;
    const double growth = member.heap > 0 ? member.heap - member.heap_at_memory : 0;
    sample.memory += std::max(member.memory->proportional + growth, 0.0);
    sample.swapped += member.memory->swapped;
    if (!member.worker) continue;
    worker_memory += std::max(member.memory->unshared + growth, 0.0);
    ++worker_count;
  }
  for (const auto& [id, member] : members_) sample.memory = std::max(sample.memory, member.heap);
  if (worker_memory > recording_.tree.worker_memory) {
    recording_.tree.worker_memory = worker_memory;
    recording_.tree.worker_count = worker_count;
  }
}

void TreeMeter::measure_limits(system::ProcessId largest, Sample& sample) {
  if (const auto limits = largest == 0 ? std::nullopt : system::process_limits(largest))
    limits_ = *limits;
  Machine& machine = recording_.machine;
  if (limits_.quota) machine.quota = *limits_.quota;
  machine.shared_memory = limits_.shared_memory;
  const double periods = periods_.growth(limits_.periods);
  const double throttled = throttled_.growth(limits_.throttled_periods);
  // Samples are about as long as a period, so some see none begin.
  if (periods > 0) throttled_share_ = std::min(throttled / periods, 1.0);
  sample.throttled = periods > 0 || sample.queued > 0.1 ? throttled_share_ : 0;
  sample.free_memory = limits_.free_memory;
  sample.shared_memory = limits_.used_shared_memory;
  if (limits_.memory > 0 && limits_.free_memory < least_free_) {
    least_free_ = limits_.free_memory;
    machine.memory = limits_.memory;
    machine.memory_is_container = limits_.memory_is_container;
  }
}

void TreeMeter::look_at_libraries(system::ProcessId id) {
  Tree& tree = recording_.tree;
  std::vector<std::string> openmp;
  for (const std::string& path : system::process_libraries(id)) {
    const std::string file = system::path_text(system::as_path(path).filename());
    if (is_openmp(file) && std::ranges::count(openmp, path) == 0) {
      openmp.push_back(path);
    }
    tree.uses_cuda |= file.starts_with("libcuda.so") || file == "nvcuda.dll";
  }
  if (openmp.size() > tree.openmp.size()) tree.openmp = std::move(openmp);
  const std::string allowed = system::process_variable(id, "KMP_DUPLICATE_LIB_OK").value_or("");
  tree.duplicate_allowed |= allowed.find_first_of("Tt1Yy") == 0;
}

}  // namespace sprat::doctor
