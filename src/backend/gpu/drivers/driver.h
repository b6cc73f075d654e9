// What the GPU back end needs of a driver. A failure is an Error that names the device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/gpu.h"
#include "base/arithmetic.h"
#include "base/function_ref.h"

namespace sprat::gpu {

/// Something on a device, which only the queue that made it can use. That queue must outlive it.
class Handle {
 public:
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;
};

class Memory : public Handle {};
class Kernel : public Handle {};

/// A place in the queue.
class Fence : public Handle {
 public:
  /// Sleeps until everything before the fence is done.
  virtual void wait() = 0;
};

/// Launches that can be queued again at almost no cost to the host.
class Graph : public Handle {
 public:
  virtual void replay() = 0;
};

/// The vendor's matrix product, as a yardstick.
class Blas : public Handle {
 public:
  virtual std::string name() const = 0;
  /// Queues C = A × B, all square and row-major.
  virtual void multiply(const Memory& a, const Memory& b, Memory& c, std::size_t side) = 0;
};

/// A program of one kernel.
struct Source {
  std::string name;
  std::string text;
  std::size_t threads = 0;  ///< Of each group.
};

/// Every kernel takes the same buffers, of which any may be null. kernels/records.h describes them.
struct Buffers {
  static constexpr std::size_t count = 11;

  const Memory* plan = nullptr;
  const Memory* table = nullptr;
  const Memory* rows = nullptr;
  const Memory* weights = nullptr;
  const Memory* means = nullptr;
  const Memory* squares = nullptr;
  const Memory* gradients = nullptr;
  const Memory* work = nullptr;
  const Memory* turns = nullptr;
  const Memory* schedule = nullptr;
  const Memory* results = nullptr;

  std::array<const Memory*, count> in_order() const {
    return {plan, table, rows, weights, means, squares, gradients, work, turns, schedule, results};
  }
};

/// For sizes that are known to fit.
inline std::uint32_t word(std::uint64_t value) { return static_cast<std::uint32_t>(value); }

struct Launch {
  const Kernel* kernel = nullptr;
  std::size_t groups = 0;
  Buffers buffers;
  std::array<std::uint32_t, 4> numbers{};
};

/// An open device. Fills and launches are queued, and run in order.
class Queue : public Handle {
 public:
  /// The bytes that can be counted on.
  virtual std::size_t free_memory() = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<Kernel> compile(const Source& source) = 0;

  /// Copies are done when they return. They overtake the queue, so nothing in it may use `memory`.
  virtual void write(Memory& memory, std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) = 0;

  /// Sets a range of four-byte words.
  virtual void fill(Memory& memory, Range words, std::uint32_t value) = 0;
  virtual void launch(const Launch& launch) = 0;
  virtual std::unique_ptr<Fence> fence() = 0;
  /// The `least_seconds` of `launches`, queued as a step's would be. Its waits may spin.
  virtual double time(std::span<const Launch> launches) = 0;

  /// Null if the driver has no graphs.
  virtual std::unique_ptr<Graph> record(std::span<const Launch> /*launches*/) { return nullptr; }
  /// Null if the library is not installed.
  virtual std::unique_ptr<Blas> blas() = 0;
};

/// The first also warms up.
inline constexpr int timed_runs = 3;
/// Of `timed_runs` calls.
double least_seconds(FunctionRef<void()> run);

enum class Fault { out_of_memory, lost, other };

/// `call` is the driver's function, and `status` its name for what went wrong.
[[noreturn]] void fail_in_driver(std::string_view device, Fault fault, std::string_view call,
                                 std::string_view status);

[[noreturn]] void fail_compiling(std::string_view device, const Source& source,
                                 std::string_view log);

}  // namespace sprat::gpu
