// A graph with all that it takes to train it, and what a back end makes of it.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "backend/backend.h"

namespace sprat::test {

/// Aligns an array no better than a float, and ends it where ASan will see an overrun.
template <typename T>
struct Misaligned {
  using value_type = T;

  Misaligned() = default;
  template <typename Other>
  Misaligned(const Misaligned<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return std::allocator<T>().allocate(count + 1) + 1; }
  void deallocate(T* array, std::size_t count) {
    std::allocator<T>().deallocate(array - 1, count + 1);
  }
  bool operator==(const Misaligned&) const = default;
};

using Floats = std::vector<float, Misaligned<float>>;

/// What an array holds before a back end must overwrite it.
inline constexpr float stale = 7;

/// The memory behind a `graph::Variable`. An empty array is a null one.
struct Arrays {
  Floats value;
  Floats gradient;
  std::uint32_t group = 0;
  Floats steps;
  Floats mean;
  Floats square;
  Floats extra;

  bool operator==(const Arrays&) const = default;
};

using Memory = std::vector<Arrays>;

std::vector<graph::Variable> variables_in(Memory& memory);

/// The gaps between its rows hold NaN, and there is none after the last.
struct SourceArray {
  Floats numbers;
  std::size_t stride = 0;

  float& at(std::size_t row, std::size_t column = 0) { return numbers[row * stride + column]; }
};

struct GraphProblem {
  graph::Graph graph;
  Memory start;
  std::vector<SourceArray> table;
  std::size_t table_rows = 0;
  std::vector<std::int64_t> order;  ///< Empty for the table's first rows.
  std::size_t rows = 0;
  std::size_t batch_size = 0;
  std::vector<graph::Rule> rules;
  graph::Clipping clipping;
  std::uint64_t seed = 0;

  std::vector<BatchSource> sources() const;
  GraphSteps steps() const;
  /// The row of the table that is visited at that position.
  std::size_t row_at(std::size_t position) const {
    return order.empty() ? position : static_cast<std::size_t>(order[position]);
  }
};

/// All that a back end leaves.
struct GraphOutcome {
  std::vector<float> losses;  ///< Of the steps that were taken.
  Memory memory;
  std::vector<Floats> outputs;
  std::vector<Floats> input_gradients;

  bool operator==(const GraphOutcome&) const = default;
};

/// The losses of the steps that it takes.
std::vector<float> run_steps(GraphTrainer& trainer, const GraphSteps& steps);

/// All of the problem's steps, in one call to a new trainer.
GraphOutcome train(Backend& backend, const GraphProblem& problem);

/// The gradient that `execute` gives an output. Every third has none.
Floats output_gradient(const GraphProblem& problem, std::size_t output, std::size_t rows);
/// And the one that it gives the loss.
inline constexpr float loss_gradient = 0.75F;

/// The problem's first `rows`, forward with its first step's seed, and then backward. After a fault
/// there is no loss.
GraphOutcome execute(Executor& executor, const GraphProblem& problem, std::size_t rows,
                     std::size_t backward_passes = 1);

/// Each array within `tolerance × (0.1 + its largest expected magnitude)`. A NaN or an infinity
/// must be met by the same.
testing::AssertionResult agree(const GraphOutcome& actual, const GraphOutcome& expected,
                               double tolerance = 5e-5);

/// A line for each layer, for the message of a failure.
std::ostream& operator<<(std::ostream& out, const GraphProblem& problem);

}  // namespace sprat::test
