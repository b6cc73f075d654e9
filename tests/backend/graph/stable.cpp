#include "backend/graph/stable.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/random.h"

namespace sprat::test {
namespace {

double distance_to_kink(const graph::Unary& layer, double x) {
  using enum graph::Function;
  switch (layer.function) {
    case relu:
    case leaky_relu:
    case elu:
    case abs: return std::abs(x);
    case softplus: return std::abs(x - layer.b / layer.a);
    case clamp: return std::min(std::abs(x - layer.a), std::abs(x - layer.b));
    case truncate: return std::abs(x - std::round(x));
    default: return std::numeric_limits<double>::infinity();
  }
}

bool is_moderate(std::span<const float> numbers) {
  return std::ranges::all_of(numbers, [](float x) { return std::abs(x) < 50; });
}

/// The executor's outputs are all of the graph's values.
bool pass_is_stable(const graph::Graph& graph, const Executor& executor, std::size_t rows,
                    double margin) {
  std::vector<std::vector<float>> values;
  for (const graph::Layer& layer : graph.layers()) {
    values.emplace_back(rows * layer.width);
    executor.read(values.size() - 1, values.back().data());
    const bool given = std::holds_alternative<graph::Input>(layer.operation);
    if (!given && !is_moderate(values.back())) return false;
    const auto* unary = std::get_if<graph::Unary>(&layer.operation);
    if (unary == nullptr) continue;
    // What a ReLU or dropout sets to 0 is exactly that in any back end.
    const graph::Operation& maker = graph.layers()[unary->in].operation;
    const bool exact = std::holds_alternative<graph::Unary>(maker) ||
                       std::holds_alternative<graph::Dropout>(maker);
    for (const float x : values[unary->in]) {
      if (distance_to_kink(*unary, x) < margin && !(exact && x == 0)) return false;
    }
  }
  return std::isfinite(executor.loss());
}

bool is_stable(const GraphProblem& problem, double margin) {
  const graph::Graph& graph = problem.graph;
  std::vector<graph::Value> all(graph.layers().size());
  std::iota(all.begin(), all.end(), 0);
  const graph::Graph watched(graph.layers(), graph.tensors(), all, graph.loss());
  const auto backend = make_reference_backend();
  const auto executor = backend->executor(watched);
  Memory memory = problem.start;
  const std::vector<graph::Variable> variables = variables_in(memory);
  for (std::size_t first = 0, step = 0; first < problem.rows; first += problem.batch_size, ++step) {
    std::vector<std::int64_t> rows(std::min(problem.batch_size, problem.rows - first));
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] = static_cast<std::int64_t>(problem.row_at(first + i));
    if (!executor->forward({problem.sources(), rows.size(), rows.data()}, variables,
                           derive_seed(problem.seed, step))) {
      fail("the problem has a fault.");
    }
    if (!pass_is_stable(graph, *executor, rows.size(), margin)) return false;
    executor->backward({}, variables);
    if (!std::ranges::all_of(memory, is_moderate, &Arrays::gradient)) return false;
    backend->update(variables, problem.rules, problem.clipping);
  }
  return true;
}

}  // namespace

GraphProblem first_stable(std::uint64_t seed,
                          const std::function<GraphProblem(std::uint64_t seed)>& draw,
                          double margin) {
  for (std::uint64_t attempt = 0; attempt < 200; ++attempt) {
    GraphProblem problem = draw(derive_seed(seed, attempt));
    if (is_stable(problem, margin)) return problem;
  }
  fail("no stable problem was drawn.", "Give it fewer rows or units.");
}

}  // namespace sprat::test
