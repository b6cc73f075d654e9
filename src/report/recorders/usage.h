// This process's use of the machine over time.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "report/html/page.h"
#include "report/recorders/trace.h"
#include "system/nvml.h"

namespace sprat::report {

/// Each trace's x is seconds since sampling began.
struct Usage {
  /// The driver's figures, which count every program on the card.
  struct Gpu {
    std::string name;
    Trace percent;
    Trace memory;
  };

  Trace cores;
  Trace memory;  ///< Resident bytes that no file backs.
  std::vector<Gpu> gpus;
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_memory = 0;  ///< Of the samples.
};

/// Samples ten times a second, and more often at first, on a thread that sleeps in between.
class UsageSampler {
 public:
  struct Reading {
    std::string name;  ///< "cpu_cores", "gpu0_percent"
    double seconds = 0;
    double value = 0;
  };

  UsageSampler();
  UsageSampler(const UsageSampler&) = delete;
  UsageSampler& operator=(const UsageSampler&) = delete;
  ~UsageSampler() { finish(); }

  double seconds() const;

  /// Those since the last call, for a live view. After the first minute ever fewer are kept, so
  /// that their number grows only with the logarithm of the time.
  std::vector<Reading> take_readings();

  /// Takes a last sample and stops.
  const Usage& finish();

 private:
  void watch();
  void sample(system::Nvml& nvml, bool last);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double cpu_at_start_;
  Usage usage_;    ///< The thread's own, until it has ended.
  Point counted_;  ///< The time and the CPU time that `usage_.cores` has reached.
  double next_reading_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::vector<Reading> readings_;
  std::thread thread_;
};

/// A section on CPU, memory and GPU use over time. `markers` go on each plot.
void plot_usage(Page& page, const Usage& usage, const std::vector<Marker>& markers);

}  // namespace sprat::report
