// Puts a problem together, a layer at a time. What is not given is drawn from the seed.
#pragma once

#include <functional>

#include "backend/graph/problem.h"
#include "base/random.h"

namespace sprat::test {

/// With every option that the method has, at random.
graph::Rule random_rule(Random& random);

/// Gives a trainable tensor the arrays that its rule uses, as they are at the start or later on.
void add_optimizer_state(Arrays& arrays, const graph::Rule& rule, Random& random);

class GraphBuilder {
 public:
  using Value = graph::Value;
  using Draw = std::function<double(Random&)>;

  explicit GraphBuilder(std::uint64_t seed) : random(seed) {}

  Value add(graph::Operation operation, std::size_t width);
  std::size_t width(Value value) const { return layers_[value].width; }
  const std::vector<graph::Layer>& layers() const { return layers_; }

  graph::TensorId tensor(std::size_t size, double low, double high, bool trainable = true);

  Value input(std::size_t width, Draw draw, bool differentiable = false);
  /// From a normal distribution.
  Value numbers(std::size_t width, bool differentiable = false);
  /// Whole, from 0 to `count` - 1.
  Value indices(std::size_t width, std::size_t count);

  Value linear(Value in, std::size_t columns);
  Value unary(Value in, graph::Function function, float a = 0, float b = 0, float c = 0);
  Value binary(Value left, graph::Operator operation, Value right);
  Value concatenate(const std::vector<Value>& parts);
  Value embedding(Value index, std::uint32_t rows, std::size_t columns);
  Value batch_norm(Value in);

  /// Draws the table, its order, the rules and the clipping.
  GraphProblem finish(std::size_t rows, std::size_t batch_size);

  Random random;
  std::vector<Value> outputs;
  std::vector<graph::LossTerm> loss;

 private:
  SourceArray draw_source(std::size_t rows, std::size_t columns, const Draw& draw);

  std::vector<graph::Layer> layers_;
  std::vector<graph::Tensor> tensors_;
  Memory memory_;
  std::vector<Draw> draws_;
};

}  // namespace sprat::test
