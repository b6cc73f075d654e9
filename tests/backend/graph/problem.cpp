#include "backend/graph/problem.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/arithmetic.h"
#include "base/random.h"

namespace sprat::test {
namespace {

float* data_or_null(Floats& array) { return array.empty() ? nullptr : array.data(); }

/// Empty if they agree.
std::string difference(std::span<const float> actual, std::span<const float> expected,
                       double tolerance) {
  std::ostringstream out;
  out.precision(9);
  if (actual.size() != expected.size()) {
    out << actual.size() << " numbers, not " << expected.size();
    return out.str();
  }
  double largest = 0;
  for (const double number : expected) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    if (std::abs(static_cast<double>(actual[i]) - expected[i]) <= tolerance * (0.1 + largest))
      continue;
    out << "number " << i << " of " << actual.size() << " is " << actual[i] << ", not "
        << expected[i];
    break;
  }
  return out.str();
}

}  // namespace

std::vector<graph::Variable> variables_in(Memory& memory) {
  std::vector<graph::Variable> variables;
  for (Arrays& arrays : memory) {
    variables.push_back({arrays.value.data(), arrays.value.size(), data_or_null(arrays.gradient),
                         arrays.group, data_or_null(arrays.steps), data_or_null(arrays.mean),
                         data_or_null(arrays.square), data_or_null(arrays.extra)});
  }
  return variables;
}

std::vector<BatchSource> GraphProblem::sources() const {
  std::vector<BatchSource> sources;
  sources.reserve(table.size());
  for (const SourceArray& array : table) sources.push_back({array.numbers.data(), array.stride});
  return sources;
}

GraphSteps GraphProblem::steps() const {
  return {rows, order.empty() ? nullptr : order.data(), batch_size, rules, clipping, seed};
}

std::vector<float> run_steps(GraphTrainer& trainer, const GraphSteps& steps) {
  std::vector<float> losses(divide_up(steps.rows, steps.batch_size), stale);
  losses.resize(trainer.run(steps, losses.data()));
  return losses;
}

GraphOutcome train(Backend& backend, const GraphProblem& problem) {
  GraphOutcome outcome = {.memory = problem.start};
  const auto trainer = backend.graph_trainer(problem.graph);
  trainer->load(variables_in(outcome.memory));
  trainer->feed(problem.sources(), problem.table_rows);
  outcome.losses = run_steps(*trainer, problem.steps());
  trainer->store();
  return outcome;
}

Floats output_gradient(const GraphProblem& problem, std::size_t output, std::size_t rows) {
  if (output % 3 == 2) return {};
  Random random(derive_seed(~problem.seed, output));
  Floats gradient(rows * problem.graph.width(problem.graph.outputs()[output]));
  const double bound = 1 / std::sqrt(static_cast<double>(gradient.size()));
  for (float& number : gradient) number = static_cast<float>(random.uniform(-bound, bound));
  return gradient;
}

GraphOutcome execute(Executor& executor, const GraphProblem& problem, std::size_t rows,
                     std::size_t backward_passes) {
  const graph::Graph& graph = problem.graph;
  GraphOutcome outcome = {.memory = problem.start};
  const std::vector<graph::Variable> variables = variables_in(outcome.memory);

  // The caller may reuse the batch's memory as soon as the forward pass is over.
  GraphProblem lent = problem;
  if (!executor.forward({lent.sources(), rows, lent.steps().order}, variables,
                        derive_seed(problem.seed, 0))) {
    return outcome;
  }
  for (SourceArray& array : lent.table) std::ranges::fill(array.numbers, stale);
  std::ranges::fill(lent.order, 0);

  outcome.losses = {static_cast<float>(executor.loss())};
  std::vector<Floats> given(graph.outputs().size());
  std::vector<const float*> outputs;
  for (std::size_t output = 0; output < given.size(); ++output) {
    const std::size_t size = rows * graph.width(graph.outputs()[output]);
    executor.read(output, outcome.outputs.emplace_back(size, stale).data());
    given[output] = output_gradient(problem, output, rows);
    outputs.push_back(data_or_null(given[output]));
  }
  std::vector<float*> inputs;
  for (const graph::Layer& layer : graph.layers()) {
    const auto* input = std::get_if<graph::Input>(&layer.operation);
    if (input == nullptr) continue;
    const std::size_t size = input->differentiable ? rows * layer.width : 0;
    inputs.push_back(data_or_null(outcome.input_gradients.emplace_back(size, stale)));
  }
  for (std::size_t pass = 0; pass < backward_passes; ++pass)
    executor.backward({loss_gradient, outputs, inputs}, variables);
  return outcome;
}

testing::AssertionResult agree(const GraphOutcome& actual, const GraphOutcome& expected,
                               double tolerance) {
  std::ostringstream report;
  const auto compare = [&](const char* name, std::size_t index, std::span<const float> ours,
                           std::span<const float> theirs) {
    if (const std::string text = difference(ours, theirs, tolerance); !text.empty())
      report << "\n  " << name << " " << index << ": " << text;
  };
  if (actual.losses.size() != expected.losses.size()) {
    return testing::AssertionFailure()
           << actual.losses.size() << " losses, not " << expected.losses.size();
  }
  for (std::size_t i = 0; i < expected.losses.size(); ++i)
    compare("loss of step", i, {&actual.losses[i], 1}, {&expected.losses[i], 1});
  for (std::size_t i = 0; i < expected.outputs.size(); ++i)
    compare("output", i, actual.outputs.at(i), expected.outputs[i]);
  for (std::size_t i = 0; i < expected.input_gradients.size(); ++i)
    compare("gradient of source", i, actual.input_gradients.at(i), expected.input_gradients[i]);
  for (std::size_t i = 0; i < expected.memory.size(); ++i) {
    const Arrays& ours = actual.memory.at(i);
    const Arrays& theirs = expected.memory[i];
    compare("gradient of tensor", i, ours.gradient, theirs.gradient);
    compare("value of tensor", i, ours.value, theirs.value);
    compare("steps of tensor", i, ours.steps, theirs.steps);
    compare("mean of tensor", i, ours.mean, theirs.mean);
    compare("square of tensor", i, ours.square, theirs.square);
    compare("extra of tensor", i, ours.extra, theirs.extra);
  }
  if (report.str().empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << report.str();
}

std::ostream& operator<<(std::ostream& out, const GraphProblem& problem) {
  static constexpr std::array kinds = {"Input",   "Broadcast", "Select",  "Linear",    "Embedding",
                                       "Unary",   "Binary",    "Dropout", "BatchNorm", "LayerNorm",
                                       "Softmax", "Sum",       "Pick"};
  static_assert(kinds.size() == std::variant_size_v<graph::Operation>);
  const graph::Graph& graph = problem.graph;
  out << "\n" << problem.rows << " rows in batches of " << problem.batch_size << "\n";
  for (graph::Value place = 0; place < graph.layers().size(); ++place) {
    const graph::Layer& layer = graph.layers()[place];
    out << "  v" << place << "[" << layer.width << "] = " << kinds[layer.operation.index()];
    if (const auto* unary = std::get_if<graph::Unary>(&layer.operation))
      out << " function " << static_cast<int>(unary->function) << " a=" << unary->a;
    if (const auto* binary = std::get_if<graph::Binary>(&layer.operation))
      out << " operator " << static_cast<int>(binary->operation);
    for (const graph::Value value : operands(layer)) out << " v" << value;
    for (const graph::TensorId id : parameters(layer))
      out << " t" << id << (graph.tensors()[id].trainable ? "" : " (frozen)");
    out << (graph.needs_gradient(place) ? "\n" : ", no gradient\n");
  }
  for (const graph::Value value : graph.outputs()) out << "  output v" << value << "\n";
  for (const graph::LossTerm& term : graph.loss())
    out << "  loss v" << term.value << ", reduction " << static_cast<int>(term.reduction) << "\n";
  return out;
}

}  // namespace sprat::test
