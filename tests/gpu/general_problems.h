// The two networks whose launches docs/gpu.md gives.
#pragma once

#include "backend/graph/suite.h"

namespace sprat::test {

inline GraphProblem unclipped(GraphProblem problem) {
  problem.clipping = {};
  return problem;
}

inline GraphProblem tutorial_problem(std::size_t rows, std::size_t batch_size) {
  GraphBuilder net(0);
  graph::Value x = net.numbers(8);
  for (const std::size_t width : {6, 4, 1})
    x = net.unary(net.linear(x, width), graph::Function::sigmoid);
  net.loss = {{net.binary(x, graph::Operator::cross_entropy, net.indices(1, 2))}};
  return unclipped(net.finish(rows, batch_size));
}

/// Four embeddings and some numbers, then two layers of 256 with batch normalisation and dropout.
inline GraphProblem wide_problem(std::size_t rows, std::size_t batch_size) {
  GraphBuilder net(0);
  std::vector<graph::Value> parts = {net.numbers(16)};
  for (const std::uint32_t levels : {3, 20, 100, 1000})
    parts.push_back(net.embedding(net.indices(1, levels), levels, 8));
  graph::Value x = net.concatenate(parts);
  for (std::size_t layer = 0; layer < 2; ++layer) {
    x = net.unary(net.batch_norm(net.linear(x, 256)), graph::Function::relu);
    x = net.add(graph::Dropout{x, 0.1}, 256);
  }
  x = net.add(graph::Softmax{net.linear(x, 3), true}, 3);
  net.loss = {{net.add(graph::Pick{x, net.indices(1, 3)}, 1), -1}};
  return unclipped(net.finish(rows, batch_size));
}

}  // namespace sprat::test
