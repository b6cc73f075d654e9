// What is timed: a kind of work, one size of it, and one way to do that size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"

namespace sprat::bench {

/// Each call returns only once the device is done. A *unit* is one product, or one step.
class Attempt {
 public:
  virtual ~Attempt() = default;

  /// Empty for sprat's own kernels.
  virtual std::string library() const { return {}; }
  /// Does `units` on data that is already on the device. Not called after `round_trip`.
  virtual void repeat(std::size_t units) = 0;
  /// From the host's memory and back to it.
  virtual void round_trip() = 0;
  /// How far the device's results are from double precision. Called last.
  virtual double error() = 0;
};

/// Data and right answers, shared by all devices. It must outlive its attempts.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual std::vector<std::unique_ptr<Attempt>> attempts(Backend& backend) const = 0;
};

class Workload {
 public:
  virtual ~Workload() = default;

  virtual std::string method() const = 0;
  virtual std::vector<std::size_t> sizes(bool quick) const = 0;
  virtual std::size_t units_per_round_trip() const = 0;
  /// The largest `Attempt::error` that rounding explains.
  virtual double tolerance() const = 0;

  /// Of one unit.
  virtual double operations(std::size_t size) const = 0;
  // Upper estimates of what a problem holds, and of what its attempts on one device add.
  virtual double problem_bytes(std::size_t size) const = 0;
  virtual double trial_bytes(std::size_t size) const = 0;

  virtual std::unique_ptr<Problem> problem(std::size_t size, std::uint64_t seed) const = 0;
};

std::unique_ptr<Workload> matmul_workload();
std::unique_ptr<Workload> train_workload(std::size_t members, std::size_t batch_size);

}  // namespace sprat::bench
