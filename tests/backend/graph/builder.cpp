#include "backend/graph/builder.h"

#include <limits>

namespace sprat::test {
namespace {

Floats uniform_floats(Random& random, std::size_t size, double low, double high) {
  Floats numbers(size);
  for (float& number : numbers) number = static_cast<float>(random.uniform(low, high));
  return numbers;
}

}  // namespace

graph::Rule random_rule(Random& random) {
  const auto one_in = [&](std::size_t count) { return random.below(count) == 0; };
  graph::Rule rule = {.method = static_cast<graph::Method>(random.below(3)),
                      .rate = random.uniform(0.003, 0.01),
                      .decay = one_in(2) ? 0 : random.uniform(0.1, 0.5),
                      .maximize = one_in(5),
                      .momentum = one_in(3) ? 0 : random.uniform(0.5, 0.9)};
  if (rule.method == graph::Method::sgd) {
    rule.nesterov = rule.momentum != 0 && one_in(2);
    rule.dampening = rule.nesterov || one_in(3) ? 0 : 0.3;
    return rule;
  }
  rule.smoothing = random.uniform(0.8, 0.99);
  // A large epsilon keeps the rounding of a gradient near zero from becoming a full step.
  rule.epsilon = random.uniform(0.01, 0.03);
  const bool adam = rule.method == graph::Method::adam;
  rule.decoupled = adam && one_in(2);
  rule.amsgrad = adam && one_in(2);
  rule.centered = !adam && one_in(2);
  return rule;
}

void add_optimizer_state(Arrays& arrays, const graph::Rule& rule, Random& random) {
  const double warm = random.below(2) == 0 ? 1 : 0;
  const auto draw = [&](double low, double high) {
    return uniform_floats(random, arrays.value.size(), warm * low, warm * high);
  };
  const bool sgd = rule.method == graph::Method::sgd;
  arrays.steps = {static_cast<float>(warm * static_cast<double>(1 + random.below(30)))};
  if (rule.method == graph::Method::adam || rule.momentum != 0) arrays.mean = draw(-0.1, 0.1);
  if (!sgd) arrays.square = draw(0.02, 0.04);
  if (rule.amsgrad) arrays.extra = draw(0.02, 0.04);
  if (rule.centered) arrays.extra = draw(-0.1, 0.1);
}

graph::Value GraphBuilder::add(graph::Operation operation, std::size_t width) {
  layers_.push_back({std::move(operation), width});
  return static_cast<Value>(layers_.size() - 1);
}

graph::TensorId GraphBuilder::tensor(std::size_t size, double low, double high, bool trainable) {
  tensors_.push_back({size, trainable});
  memory_.push_back({uniform_floats(random, size, low, high), Floats(trainable ? size : 0, stale)});
  return static_cast<graph::TensorId>(tensors_.size() - 1);
}

graph::Value GraphBuilder::input(std::size_t width, Draw draw, bool differentiable) {
  draws_.push_back(std::move(draw));
  return add(graph::Input{static_cast<std::uint32_t>(draws_.size() - 1), differentiable}, width);
}

graph::Value GraphBuilder::numbers(std::size_t width, bool differentiable) {
  return input(width, &Random::normal, differentiable);
}

graph::Value GraphBuilder::indices(std::size_t width, std::size_t count) {
  return input(width, [count](Random& from) { return static_cast<double>(from.below(count)); });
}

graph::Value GraphBuilder::linear(Value in, std::size_t columns) {
  const double bound = std::sqrt(3 / static_cast<double>(width(in)));
  return add(
      graph::Linear{in, tensor(width(in) * columns, -bound, bound), tensor(columns, -0.5, 0.5)},
      columns);
}

graph::Value GraphBuilder::unary(Value in, graph::Function function, float a, float b, float c) {
  return add(graph::Unary{in, function, a, b, c}, width(in));
}

graph::Value GraphBuilder::binary(Value left, graph::Operator operation, Value right) {
  return add(graph::Binary{left, right, operation}, width(left));
}

graph::Value GraphBuilder::concatenate(const std::vector<Value>& parts) {
  graph::Select select;
  for (const Value part : parts)
    for (std::uint32_t index = 0; index < width(part); ++index)
      select.columns.push_back({part, index});
  return add(select, select.columns.size());
}

graph::Value GraphBuilder::embedding(Value index, std::uint32_t rows, std::size_t columns) {
  return add(graph::Embedding{index, tensor(rows * columns, -1, 1), rows}, width(index) * columns);
}

graph::Value GraphBuilder::batch_norm(Value in) {
  const std::size_t size = width(in);
  return add(
      graph::BatchNorm{in, tensor(size, 0.5, 1.5), tensor(size, -0.5, 0.5),
                       graph::Statistics{tensor(size, -1, 1, false), tensor(size, 1, 2, false)}},
      size);
}

SourceArray GraphBuilder::draw_source(std::size_t rows, std::size_t columns, const Draw& draw) {
  const std::size_t stride = columns + (random.below(2) == 0 ? 0 : 1 + random.below(5));
  SourceArray array = {
      Floats((rows - 1) * stride + columns, std::numeric_limits<float>::quiet_NaN()), stride};
  for (std::size_t row = 0; row < rows; ++row)
    for (std::size_t column = 0; column < columns; ++column)
      array.at(row, column) = static_cast<float>(draw(random));
  return array;
}

GraphProblem GraphBuilder::finish(std::size_t rows, std::size_t batch_size) {
  GraphProblem problem = {.graph = graph::Graph(layers_, tensors_, outputs, loss),
                          .start = memory_,
                          .table_rows = rows + random.below(3),
                          .rows = rows,
                          .batch_size = batch_size,
                          .seed = random.next()};
  for (std::size_t source = 0; source < draws_.size(); ++source) {
    problem.table.push_back(
        draw_source(problem.table_rows, problem.graph.sources()[source], draws_[source]));
  }
  problem.order.resize(random.below(3) == 0 ? 0 : rows);
  for (std::int64_t& row : problem.order)
    row = static_cast<std::int64_t>(random.below(problem.table_rows));

  problem.rules.resize(1 + random.below(3));
  for (graph::Rule& rule : problem.rules) rule = random_rule(random);
  for (Arrays& arrays : problem.start) {
    if (arrays.gradient.empty()) continue;
    arrays.group = static_cast<std::uint32_t>(random.below(problem.rules.size()));
    add_optimizer_state(arrays, problem.rules[arrays.group], random);
  }
  if (random.below(4) == 0) problem.clipping.value = random.uniform(0.05, 0.5);
  if (random.below(3) == 0) problem.clipping.norm = random.uniform(0.3, 3);
  return problem;
}

}  // namespace sprat::test
