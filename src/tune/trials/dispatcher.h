// Packs work into batches, foresees how long they take, and hands them to a runner.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tune/trials/memory_limits.h"
#include "tune/trials/runner.h"
#include "tune/trials/scorer.h"

namespace sprat::tuning {

struct Request {
  std::size_t owner = 0;  ///< The caller's own.
  TrialSpec entry;
  std::size_t steps = 0;
  double seconds = 0;  ///< Foreseen, on one worker.
  double weights = 0;  ///< Of all its members.
};

struct Response {
  std::vector<Run> runs;  ///< For each split. None if it diverged.
  double share = 1;       ///< Of its steps, that there was time for.
  double seconds = 0;
};

/// The multiplications in one step of one member, with an allowance for the rest.
double step_work(const training::Prepared& prepared, const Recipe& recipe);

class Dispatcher {
 public:
  /// `waiting` is as for a Runner.
  Dispatcher(Runner& runner, Capacity capacity, const MemoryLimits& limits,
             std::function<void()> waiting)
      : runner_(runner),
        capacity_(std::move(capacity)),
        most_weights_(limits.training / static_cast<double>(capacity_.workers)),
        waiting_(std::move(waiting)) {}

  const Capacity& capacity() const { return capacity_; }

  /// From start to end, on all workers.
  double duration(std::span<const Request> requests) const;

  /// Passes on each request's index and response as it comes. `deadline` is as for a Runner.
  void run(std::span<const Request> requests, std::optional<double> deadline,
           FunctionRef<void(std::size_t, Response)> finished);

 private:
  /// The requests of one batch.
  struct Pack {
    std::vector<std::size_t> requests;
    std::size_t members = 0;
    double seconds = 0;
    double weights = 0;
  };

  /// Longest first, so that the workers finish together.
  std::vector<Pack> pack(std::span<const Request> requests) const;

  Runner& runner_;
  Capacity capacity_;
  double most_weights_;
  std::function<void()> waiting_;
};

}  // namespace sprat::tuning
