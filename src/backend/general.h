// The general path, which runs any graph on its owner's memory. A span of variables has one for
// each of the graph's tensors.
#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.h"
#include "graph/optimizer.h"

namespace sprat {

using VariableSpan = std::span<const graph::Variable>;

/// Rows of floats, each as wide as its `Input`. Nothing past a row's end may be read.
struct BatchSource {
  const float* data = nullptr;
  std::size_t stride = 0;  ///< From one row to the next, in floats.
};

/// One or more rows of each of a graph's sources.
struct GraphBatch {
  std::span<const BatchSource> sources;
  std::size_t rows = 0;
  const std::int64_t* chosen = nullptr;  ///< Which rows, or null for the first.
};

/// One batch on its way through a graph, on the host. It is cheap to make, and allocates only when
/// a batch is larger than any before.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Keeps what it needs of the batch. False after a fault, and then no running statistic has
  /// moved.
  [[nodiscard]] virtual bool forward(const GraphBatch& batch, VariableSpan variables,
                                     std::uint64_t seed) = 0;
  virtual double loss() const = 0;
  /// Writes one of the graph's outputs, row-major.
  virtual void read(std::size_t output, float* values) const = 0;

  /// The gradients that enter a backward pass, and where those of the inputs go. All are row-major.
  struct Ends {
    float loss = 1;
    std::span<const float* const> outputs;  ///< Empty, or one for each. Null is all zeros.
    std::span<float* const> inputs;         ///< One for each source, if any is differentiable.
  };

  /// Overwrites the gradient of every trainable variable and differentiable input. It may be called
  /// again for the same forward pass.
  virtual void backward(const Ends& ends, VariableSpan variables) = 0;
};

/// Consecutive steps over the rows of a table.
struct GraphSteps {
  std::size_t rows = 0;
  const std::int64_t* order = nullptr;  ///< That many rows of the table, or null for its first.
  std::size_t batch_size = 0;           ///< The last batch may be short.
  std::span<const graph::Rule> rules;
  graph::Clipping clipping;
  std::uint64_t seed = 0;  ///< Step i of these has `derive_seed(seed, i)` for its pass.
};

/// Whole steps of a graph that has a loss: forward, backward and update.
class GraphTrainer {
 public:
  virtual ~GraphTrainer() = default;

  /// Takes the variables as they stand. Their memory must last until the next such call.
  virtual void load(VariableSpan variables) = 0;
  /// Takes a table, whose memory must last and stay as it is until the next such call.
  virtual void feed(std::span<const BatchSource> sources, std::size_t rows) = 0;

  /// Writes each step's loss before its update, and returns how many steps it took. It stops before
  /// one that has a fault, of which no value, statistic or state of the optimiser shows a trace.
  virtual std::size_t run(const GraphSteps& steps, float* losses) = 0;

  /// Brings the variables' memory up to date, the last step's gradients included. On the host it
  /// always is.
  virtual void store() {}
};

}  // namespace sprat
