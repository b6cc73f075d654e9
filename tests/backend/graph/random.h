// Random graphs, with everything that a valid one may have. All are stable, as `stable.h` says.
#pragma once

#include "backend/graph/problem.h"

namespace sprat::test {

struct GraphShape {
  /// Each is a layer, or the few that keep one in its domain. The loss comes after them.
  std::size_t blocks = 6;
  /// In place of those: one block of each kind, side by side, so that all have a gradient.
  bool every_kind = false;
  std::size_t widest = 20;
  std::size_t batch_size = 16;
  std::size_t steps = 3;  ///< The last has a short batch, if one can have two rows.
  /// Whether some paths stop a gradient, which is then not the slope of the loss.
  bool stops = true;
  /// Inputs may then be differentiable, and there may be no loss.
  bool for_executor = false;
  double margin = 4e-6;  ///< From any kink.
  std::uint64_t seed = 0;
};

/// Widths from 1 to 300 or batches from 1 to 1,100, but never so much of both as to be slow.
GraphShape random_graph_shape(std::uint64_t seed);

GraphProblem random_problem(const GraphShape& shape);

}  // namespace sprat::test
