// What the suites of the general path share.
#pragma once

#include "backend/graph/builder.h"
#include "backend/graph/random.h"
#include "backend/graph/stable.h"
#include "support/backends.h"

namespace sprat::test {

class GraphSuite : public testing::TestWithParam<BackendChoice> {
 protected:
  static constexpr std::size_t random_graphs = SPRAT_RANDOM_SHAPES / 2;

  ThreadPool pool_{1};
  std::unique_ptr<Backend> backend_ = GetParam().make(pool_);
  std::unique_ptr<Backend> reference_ = make_reference_backend();
};

/// One for each instruction set: the choice of a fused engine means nothing to a graph.
inline std::vector<BackendChoice> host_graph_backends() {
  std::vector<BackendChoice> choices = host_backends();
  std::erase_if(choices, [](const BackendChoice& choice) { return !choice.takes_embeddings; });
  return choices;
}

/// An embedding and numbers, then hidden layers with batch normalisation and dropout.
inline GraphProblem typical_problem(std::size_t width, std::size_t batch_size, std::size_t steps,
                                    graph::Function activation, double dropout = 0.25) {
  return first_stable(0, [=](std::uint64_t seed) {
    GraphBuilder net(seed);
    graph::Value x = net.concatenate({net.numbers(5), net.embedding(net.indices(2, 30), 30, 3)});
    for (std::size_t layer = 0; layer < 2; ++layer) {
      x = net.unary(net.batch_norm(net.linear(x, width)), activation);
      x = net.add(graph::Dropout{x, dropout}, width);
    }
    net.outputs = {net.linear(x, 3)};
    const graph::Value logarithms = net.add(graph::Softmax{net.outputs[0], true}, 3);
    net.loss = {{net.add(graph::Pick{logarithms, net.indices(1, 3)}, 1), -1}};
    return net.finish(steps * batch_size - batch_size / 4, batch_size);
  });
}

inline std::vector<graph::Unary> every_function() {
  using enum graph::Function;
  return {{0, affine, -2, 1},
          {0, relu},
          {0, leaky_relu, 0.1F},
          {0, elu, 1.6F, 1.1F, 0.5},
          {0, sigmoid},
          {0, tanh},
          {0, gelu},
          {0, gelu_tanh},
          {0, silu},
          {0, softplus, 1, 20},
          {0, clamp, -1, 1, 0},
          {0, clamp, -1, 1, 1},
          {0, exp},
          {0, log},
          {0, abs},
          {0, power, 1},
          {0, power, 2},
          {0, power, 3},
          {0, power, 0.5},
          {0, power, -1},
          {0, power, 1.5},
          {0, huber, 1},
          {0, truncate},
          {0, detach}};
}

inline constexpr std::array awkward_numbers = {0.0F,   1.0F,  -1.0F,  1e-3F, -1e-3F, 20.0F,
                                               -20.0F, 80.0F, -80.0F, 1e3F,  -1e3F};

/// A number that is a fault in one of `fragile_problem`'s sources.
struct Fault {
  std::size_t source = 0;
  float number = 0;
};

inline std::vector<Fault> every_fault() {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  return {{1, 4},   {1, -1},     {1, 0.5}, {1, nan},  {1, 1e10F}, {2, 3},   {2, -1}, {2, 1.5},
          {2, nan}, {2, -1e10F}, {3, 1.5}, {3, -0.5}, {3, nan},   {0, nan}, {4, 2}};
}

/// Four steps over the table in its own order. Its running statistics come before any layer that
/// can have a fault. Its sources are numbers, indices, labels, targets, and indices for an
/// embedding that nothing reads.
inline GraphProblem fragile_problem() {
  return first_stable(0, [](std::uint64_t seed) {
    GraphBuilder net(seed);
    const graph::Value x = net.batch_norm(net.linear(net.numbers(3), 3));
    const graph::Value vector = net.embedding(net.indices(1, 4), 4, 3);
    const graph::Value sum = net.binary(x, graph::Operator::add, vector);
    const graph::Value picked = net.add(graph::Pick{sum, net.indices(1, 3)}, 1);
    const graph::Value probability = net.unary(picked, graph::Function::sigmoid);
    net.loss = {{net.binary(probability, graph::Operator::cross_entropy, net.indices(1, 2))}};
    net.embedding(net.indices(1, 2), 2, 1);
    GraphProblem problem = net.finish(80, 20);
    problem.order.clear();
    return problem;
  });
}

}  // namespace sprat::test
