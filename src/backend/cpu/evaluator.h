// One member's weights, packed once for this processor. Threads may share them.
#pragma once

#include <memory>
#include <span>

#include "base/function_ref.h"
#include "model/network.h"

namespace sprat::cpu {

/// Activations and gradients in flight. It belongs to a thread or a team, and serves one member
/// after another, if they have one shape.
class Workspace {
 public:
  virtual ~Workspace() = default;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual std::unique_ptr<Workspace> make_workspace() const = 0;
  /// Writes row-major outputs. It allocates nothing, and a row's bits do not depend on the others.
  virtual void predict(const Dataset& data, std::span<const RowIndex> rows, float* outputs,
                       Workspace& workspace) const = 0;
};

/// Integrated gradients, by the first layer's sums. The path is cut into segments, and an
/// activation's slope on each is that of its secant. So the integral is exact however few they are.
class PathIntegrator {
 public:
  static constexpr std::size_t segments = 5;
  /// Is given the network's outputs at either end of a segment, and writes what each one's change
  /// is worth.
  using Link = FunctionRef<void(std::span<const float> start, std::span<const float> end,
                                std::span<float> slopes)>;

  virtual ~PathIntegrator() = default;

  virtual std::unique_ptr<Workspace> make_workspace() const = 0;
  /// Writes the mean gradient along a straight line. Its product with `to - from` is the change in
  /// what `link` stands for.
  virtual void integrate(const float* from, const float* to, Link link, float* gradient,
                         Workspace& workspace) const = 0;
};

}  // namespace sprat::cpu
