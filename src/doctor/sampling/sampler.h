// Samples the stacks of the threads that the probe announces, by the wall clock.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <random>

#include "doctor/sampling/call_tree.h"
#include "doctor/sampling/python_thread.h"

namespace sprat::doctor {

/// A sample reads one script's stack, and a worker's or another thread's if it waits for one, so
/// its cost does not grow with the processes.
class Sampler {
 public:
  /// Announcements arrive in that folder.
  explicit Sampler(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Takes in the announcements that have arrived.
  void listen(double now);
  void admit(const Announcement& said, double now);
  /// Of the workers that still run.
  std::vector<Announcement> workers() const;
  /// Returns the seconds until the next.
  double sample(double now);
  void add(system::ProcessId id, const Trace& trace);

  /// Of that process, or if it has none, of the one that ran the user's code longest.
  Profile profile(system::ProcessId id);

 private:
  struct Script {
    std::unique_ptr<PythonThread> thread;  ///< Null once it has ended.
    std::uint64_t token = 0;
    bool loops = false;
    double sampled = 0;  ///< When it last was.
    CallTree tree;
  };

  struct Worker {
    std::unique_ptr<PythonThread> thread;
    Announcement said;
  };

  Script* next_script(double now);
  Stack stack_of(PythonThread& thread, Address address);
  Stack busy_sibling(PythonThread& thread);
  Stack worker_stack(std::uint64_t loader);

  std::filesystem::path folder_;
  Sources sources_;
  std::map<system::ProcessId, Script> scripts_;
  std::map<system::ProcessId, Worker> workers_;
  std::string refusal_;
  double listened_ = 0;
  double cost_ = 0;
  std::minstd_rand random_;  // NOLINT(*-msc*, *-random-generator-seed): any order will do.
};

}  // namespace sprat::doctor
