// What `sprat bench` finds.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sprat/devices.h"
#include "sprat/names.h"
#include "sprat/observer.h"

namespace sprat::bench {

enum class Benchmark { matmul, train };

/// One size on one device. There is none for a result that was wrong.
struct Timing {
  std::string device;
  std::string library;  ///< A yardstick such as "cuBLAS". Empty for sprat's own kernels.
  std::size_t size = 0;
  double seconds = 0;                ///< For one product or one step, with the data in place.
  double seconds_with_transfer = 0;  ///< The same, from the host's memory and back to it.
  double gflops = 0;                 ///< By `seconds`.
  double spread = 0;                 ///< Slowest sample less fastest, as a share of `seconds`.
  double error = 0;                  ///< Relative, against double precision.
  double started = 0;                ///< Seconds into the run.
};

/// From which size on a device's own kernels beat the CPU's at every size that both were timed at.
struct Crossover {
  std::string device;
  std::optional<std::size_t> size;
  std::optional<std::size_t> size_with_transfer;
  std::size_t smallest_compared = 0;
  std::size_t largest_compared = 0;
};

struct BenchResult {
  Benchmark benchmark = Benchmark::matmul;
  std::string method;  ///< What was timed, in a few sentences.
  std::size_t threads = 0;
  std::vector<Device> devices;  ///< Those that were tried.
  std::vector<Timing> timings;  ///< By size, then by device.
  std::vector<Crossover> crossovers;
  std::vector<Warning> warnings;
  std::size_t failures = 0;  ///< Wrong results and failed devices. Each has a warning.
  bool interrupted = false;
};

class BenchObserver : public Observer {
 public:
  /// Once, before any timing, with all that is known by then.
  virtual void on_start(const BenchResult& /*result*/) {}
  virtual void on_timing(const Timing& /*timing*/) {}
};

}  // namespace sprat::bench

template <>
inline constexpr auto sprat::names_of<sprat::bench::Benchmark> =
    std::to_array<std::string_view>({"matmul", "train"});
