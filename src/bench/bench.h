// Times devices over growing sizes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "backend/backend.h"
#include "bench/result.h"
#include "runtime/context.h"
#include "sprat/options.h"

namespace sprat::bench {

struct BenchRequest {
  Benchmark benchmark = Benchmark::matmul;
  /// Its device, threads, memory, seed and time limit; for `train`, its members and batch size.
  TrainOptions options;
  bool quick = false;
  /// If empty, powers of two until a device gets too slow or too full.
  std::vector<std::size_t> sizes;
};

/// On the device that the request names; "auto" is every one that can be used.
BenchResult bench(const BenchRequest& request, BenchObserver& observer);

struct Contender {
  Device device;
  std::unique_ptr<Backend> backend;
};

/// The same on back ends that are already open. `context` must report to `observer`.
BenchResult bench(const BenchRequest& request, std::span<const Contender> contenders,
                  Context& context, BenchObserver& observer);

/// One for each device that shares a size with the CPU. `timings` are in order of size.
std::vector<Crossover> find_crossovers(std::span<const Timing> timings);

}  // namespace sprat::bench
