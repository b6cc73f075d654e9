// Between the CPU back end, which schedules, and the engines, which are compiled once for each
// instruction set. A call across this line covers many steps or many rows.
#pragma once

#include "backend/cpu/cpu.h"

namespace sprat::cpu {

/// The threads that share one member's steps, as one of them sees it.
struct Team {
  std::size_t rank;
  std::size_t size;
  Barrier& barrier;
};

/// One member's weights and optimiser state.
class Learner {
 public:
  virtual ~Learner() = default;

  virtual std::unique_ptr<Workspace> make_workspace(std::size_t team_size) const = 0;
  /// The largest team that would still be kept busy.
  virtual std::size_t useful_threads() const = 0;
  /// Every thread of the team makes this call, with the same arguments. It does not throw.
  virtual void run(std::span<const float> schedule, double* losses, Workspace& workspace,
                   const Team& team) = 0;
  virtual Parameters parameters() const = 0;

  virtual Engine engine() const = 0;
  /// Whether any layer multiplies in bfloat16.
  virtual bool rounds() const { return false; }
  virtual MemberState state() const = 0;
  virtual void restore(std::uint64_t steps, const MemberState& state) = 0;
};

/// C = A × B for row-major matrices of one side. Each call does one of `parts` runs of rows, and
/// threads may do different parts at once.
class SquareProduct {
 public:
  virtual ~SquareProduct() = default;

  virtual void load(const float* a, const float* b, std::size_t part, std::size_t parts) = 0;
  virtual void multiply(std::size_t part, std::size_t parts) = 0;
  virtual void fetch(float* c, std::size_t part, std::size_t parts) const = 0;
};

/// Zeros, on large pages if it would fill one: they spread evenly over the second cache's sets.
Buffer<float> working_buffer(std::size_t size);

/// The most rows that an engine holds activations for. A larger batch is taken in slabs.
inline constexpr std::size_t slab_rows = 512;
/// Kernels that prepare a factor repay it over up to this many rows of the result.
inline constexpr std::size_t long_block_rows = 256;

}  // namespace sprat::cpu
