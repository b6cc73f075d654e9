#include "doctor/sampling/sampler.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "system/files.h"

namespace sprat::doctor {
namespace {

constexpr std::size_t most_scripts = 24;
constexpr std::size_t most_workers = 128;
constexpr double listening_period = 0.05;
/// After a longer gap, as when this process was stopped, a sample stands for only this much.
constexpr double longest_sample = 0.25;

/// A short loop needs frequent samples, and a long one has plenty.
double period_after(double samples) { return std::clamp(samples * 50e-6, 0.002, 0.1); }

bool is_import(const Frame& frame) { return frame.file.starts_with("importlib._bootstrap"); }

bool is_in(const Frame& frame, std::string_view module, std::string_view function) {
  return frame.file == module && frame.function.ends_with(function);
}

bool waits_for_thread(const Stack& stack) {
  return !stack.empty() && stack.back().file == "threading";
}

}  // namespace

void Sampler::admit(const Announcement& said, double now) {
  sources_.take(said);
  auto thread = std::make_unique<PythonThread>(said);
  if (!thread->refusal().empty()) refusal_ = thread->refusal();
  if (said.role == Announcement::Role::worker) {
    scripts_.erase(said.process);  // A spawned worker began as one.
    if (workers_.size() >= most_workers) {
      std::erase_if(workers_, [](const auto& entry) { return !entry.second.thread->board(); });
    }
    if (workers_.size() < most_workers) workers_[said.process] = {std::move(thread), said};
    return;
  }
  if (scripts_.size() >= most_scripts && !scripts_.contains(said.process)) {
    const auto worth = [](const auto& entry) {
      return std::tuple(entry.second.loops && entry.second.thread, entry.second.loops,
                        entry.second.tree.seconds());
    };
    scripts_.erase(std::ranges::min_element(scripts_, {}, worth));
  }
  Script& script = scripts_[said.process];
  if (script.token != said.token) script = {.token = said.token, .sampled = now};
  script.thread = std::move(thread);
  script.loops |= said.role == Announcement::Role::loop;
}

std::vector<Announcement> Sampler::workers() const {
  std::vector<Announcement> running;
  for (const auto& [id, worker] : workers_) {
    if (worker.thread->board()) running.push_back(worker.said);
  }
  return running;
}

void Sampler::listen(double now) {
  listened_ = now;
  for (const std::filesystem::path& path : system::files_ending(folder_, ".thread")) {
    std::optional<Announcement> said;
    try {
      said = read_announcement(system::InputFile(system::path_text(path), 1 << 24).bytes());
    } catch (const Error&) {
      said.reset();  // That thread goes without samples.
    }
    if (said) admit(*said, now);
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }
}

/// The one that has waited longest. While any trains, the others are passed over.
Sampler::Script* Sampler::next_script(double now) {
  const auto trains = [](const auto& entry) { return entry.second.loops && entry.second.thread; };
  const bool any_trains = std::ranges::any_of(scripts_, trains);
  Script* next = nullptr;
  for (auto& [id, script] : scripts_) {
    if (!script.thread || (any_trains && !script.loops)) {
      script.sampled = now;
    } else if (next == nullptr || script.sampled < next->sampled) {
      next = &script;
    }
  }
  return next;
}

/// Empty if the time is the probe's, or an import's.
Stack Sampler::stack_of(PythonThread& thread, Address address) {
  const std::vector<PythonThread::Activation> activations = thread.stack(address);
  Stack stack;
  bool is_importing = false;
  for (const PythonThread::Activation& each : activations) {
    const std::string& path = each.code->path;
    if (sources_.is_own(path, activations[0].code->path)) {
      const Position position = thread.position(each);
      const auto line = static_cast<double>(std::max<std::int64_t>(position.line, 1));
      stack.push_back({each.code->function, path, line});
      is_importing = false;
      std::string callee = &each == &activations.back() ? sources_.callee_at(path, position) : "";
      if (!callee.empty()) stack.push_back({std::move(callee)});
      continue;
    }
    Frame frame{each.code->function, sources_.module_of(path)};
    if (frame.file.starts_with("_sprat_probe")) {
      if (frame.function.ends_with("guarded_call") || frame.file.ends_with(".tracing")) return {};
    } else if (is_import(frame)) {
      is_importing = true;
    } else {
      stack.push_back(std::move(frame));
    }
  }
  return is_importing ? Stack() : stack;
}

/// Of one of a loader's workers, drawn at random. Empty unless it is making a batch.
Stack Sampler::worker_stack(std::uint64_t loader) {
  std::vector<system::ProcessId> team;
  for (const auto& [id, worker] : workers_) {
    if (worker.said.loader == loader) team.push_back(id);
  }
  if (team.empty()) {  // An earlier block may have numbered the loaders otherwise.
    for (const auto& entry : workers_) team.push_back(entry.first);
  }
  std::shuffle(team.begin(), team.end(), random_);
  for (const system::ProcessId id : team) {
    PythonThread& thread = *workers_[id].thread;
    if (!thread.board()) {
      workers_.erase(id);
      continue;
    }
    // A forked worker's stack begins with its parent's.
    const Stack stack = stack_of(thread, thread.address());
    const auto fetches = [](const Frame& frame) {
      return is_in(frame, "torch.utils.data._utils.fetch", "fetch");
    };
    return {std::ranges::find_if(stack, fetches), stack.end()};
  }
  return {};
}

/// Of one of the other threads that run the user's code, drawn at random. Empty if none does. One
/// that only sleeps is keeping watch on something, and holds nobody up.
Stack Sampler::busy_sibling(PythonThread& thread) {
  std::vector<Address> siblings = thread.siblings();
  std::shuffle(siblings.begin(), siblings.end(), random_);
  siblings.resize(std::min<std::size_t>(siblings.size(), 12));
  for (const Address address : siblings) {
    Stack stack = stack_of(thread, address);
    stack.erase(stack.begin(), std::ranges::find_if(stack, &Frame::is_own));
    if (!stack.empty() && !waits_for_thread(stack) && !stack.back().function.ends_with("sleep"))
      return stack;
  }
  return {};
}

double Sampler::sample(double now) {
  if (now >= listened_ + listening_period) listen(now);
  const auto began = std::chrono::steady_clock::now();
  Script* script = next_script(now);
  if (script == nullptr) return listening_period;
  const double seconds = std::min(now - std::exchange(script->sampled, now), longest_sample);
  const std::optional<Board> board = script->thread->board();
  if (!board) {
    script->thread.reset();
    return 0;
  }

  Stack stack =
      board->tracing != 0 ? Stack() : stack_of(*script->thread, script->thread->address());
  stack.erase(stack.begin(), std::ranges::find_if(stack, &Frame::is_own));
  const auto waits = std::ranges::find_if(stack, [](const Frame& frame) {
    return is_in(frame, "torch.utils.data.dataloader", "_try_get_data");
  });
  const Stack awaited = waits != stack.end()      ? worker_stack(board->loader)
                        : waits_for_thread(stack) ? busy_sibling(*script->thread)
                                                  : Stack();
  if (!awaited.empty() && waits != stack.end()) stack.erase(waits + 1, stack.end());
  stack.insert(stack.end(), awaited.begin(), awaited.end());
  script->tree.add(stack, seconds, board->steps, board->steps + board->batches);

  // Where reading is slow, it still takes no more than a fiftieth of a core.
  const std::chrono::duration<double> cost = std::chrono::steady_clock::now() - began;
  const double affordable = std::min(50 * std::min(cost.count(), cost_), longest_sample / 2);
  cost_ = cost.count();
  // A steady beat could fall in with the steps'.
  const double jitter = std::uniform_real_distribution(0.5, 1.5)(random_);
  return jitter * std::max(stack.empty() ? 0.01 : period_after(script->tree.samples()), affordable);
}

void Sampler::add(system::ProcessId id, const Trace& trace) {
  if (const auto script = scripts_.find(id); script != scripts_.end())
    script->second.tree.add(trace);
}

Profile Sampler::profile(system::ProcessId id) {
  const auto best = std::ranges::max_element(scripts_, {}, [&](const auto& entry) {
    return std::pair(entry.first == id, entry.second.tree.seconds());
  });
  Profile profile = best == scripts_.end() ? Profile() : best->second.tree.profile(sources_);
  if (profile.calls.empty()) profile.fault = refusal_;
  return profile;
}

}  // namespace sprat::doctor
