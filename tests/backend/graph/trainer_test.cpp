// Whole steps of the general path: every tuned back end against the reference.
#include "backend/graph/suite.h"

namespace sprat::test {
namespace {

class GraphTraining : public GraphSuite {
 protected:
  testing::AssertionResult matches_reference(const GraphProblem& problem) const {
    auto result = agree(train(*backend_, problem), train(*reference_, problem));
    return result ? result : result << problem;
  }

  std::unique_ptr<GraphTrainer> trainer_of(const GraphProblem& problem, Memory& memory) const {
    auto trainer = backend_->graph_trainer(problem.graph);
    trainer->load(variables_in(memory));
    trainer->feed(problem.sources(), problem.table_rows);
    return trainer;
  }
};

/// After a fault they may hold anything.
GraphOutcome without_gradients(GraphOutcome outcome) {
  for (Arrays& arrays : outcome.memory) arrays.gradient.clear();
  return outcome;
}

TEST_P(GraphTraining, RandomGraphs) {
  for (std::uint64_t seed = 0; seed < random_graphs; ++seed)
    ASSERT_TRUE(matches_reference(random_problem(random_graph_shape(seed)))) << "seed " << seed;
}

TEST_P(GraphTraining, EveryKindOfLayer) {
  for (std::uint64_t seed = 0; seed < 4; ++seed)
    ASSERT_TRUE(matches_reference(random_problem({.every_kind = true, .widest = 9, .seed = seed})));
}

TEST_P(GraphTraining, WideLayersAndLargeBatches) {
  EXPECT_TRUE(matches_reference(typical_problem(261, 40, 2, graph::Function::relu)));
  EXPECT_TRUE(matches_reference(typical_problem(19, 1100, 2, graph::Function::relu)));
}

TEST_P(GraphTraining, ALongRunKeepsUp) {
  EXPECT_TRUE(matches_reference(typical_problem(6, 16, 100, graph::Function::tanh)));
}

TEST_P(GraphTraining, EveryOptimiserAndClipping) {
  GraphProblem problem = typical_problem(6, 16, 4, graph::Function::tanh);
  Random random(1);
  for (std::size_t round = 0; round < 12; ++round) {
    problem.rules.clear();
    for (Arrays& arrays : problem.start) {
      if (arrays.gradient.empty()) continue;
      arrays = {arrays.value, arrays.gradient, static_cast<std::uint32_t>(problem.rules.size())};
      add_optimizer_state(arrays, problem.rules.emplace_back(random_rule(random)), random);
    }
    problem.clipping = {round % 2 == 0 ? 0 : 0.1, round % 4 < 2 ? 0 : 0.4};
    ASSERT_TRUE(matches_reference(problem)) << "round " << round;
  }
}

TEST_P(GraphTraining, EachCallHasItsOwnSettings) {
  const GraphProblem problem = typical_problem(6, 16, 4, graph::Function::tanh);
  const auto outcome_on = [&](Backend& backend) {
    GraphOutcome outcome = {.memory = problem.start};
    const auto trainer = backend.graph_trainer(problem.graph);
    trainer->load(variables_in(outcome.memory));
    trainer->feed(problem.sources(), problem.table_rows);
    std::vector<graph::Rule> rules = problem.rules;
    const std::vector<std::int64_t> order = {9, 3, 3, 41, 0, 17, 25, 8, 30, 12, 1, 50, 22, 7};
    for (const GraphSteps& steps : {GraphSteps{14, order.data(), 7, rules, {}, 1},
                                    GraphSteps{56, nullptr, 40, rules, {0, 0.3}, 2},
                                    GraphSteps{12, order.data(), 100, rules, {0.05, 0}, 3}}) {
      std::ranges::copy(run_steps(*trainer, steps), std::back_inserter(outcome.losses));
      for (graph::Rule& rule : rules) {
        rule.rate *= 0.5;
        rule.momentum *= 0.9;
      }
    }
    trainer->store();
    return outcome;
  };
  EXPECT_TRUE(agree(outcome_on(*backend_), outcome_on(*reference_)));
}

TEST_P(GraphTraining, HowStepsAreDividedChangesNoBit) {
  GraphProblem problem = typical_problem(6, 16, 4, graph::Function::tanh, 0);
  problem.order.resize(problem.rows);
  std::iota(problem.order.rbegin(), problem.order.rend(), 0);
  for (const bool reloading : {false, true}) {
    GraphOutcome outcome = {.memory = problem.start};
    const auto trainer = trainer_of(problem, outcome.memory);
    for (std::size_t first = 0; first < problem.rows; first += problem.batch_size) {
      GraphSteps step = problem.steps();
      step.order += first;
      step.rows = std::min(problem.batch_size, problem.rows - first);
      outcome.losses.push_back(run_steps(*trainer, step).at(0));
      if (!reloading) continue;
      trainer->store();
      Memory moved = outcome.memory;
      trainer->load(variables_in(moved));
      outcome.memory = std::move(moved);
    }
    trainer->store();
    EXPECT_TRUE(agree(outcome, train(*backend_, problem), 0)) << "reloading: " << reloading;
  }
}

TEST_P(GraphTraining, TakesNewVariablesAndANewTable) {
  const GraphProblem first = typical_problem(6, 16, 2, graph::Function::tanh);
  const GraphProblem second = typical_problem(6, 16, 4, graph::Function::tanh);
  GraphOutcome outcome = {.memory = first.start};
  const auto trainer = trainer_of(first, outcome.memory);
  run_steps(*trainer, first.steps());
  trainer->store();
  // The values change where they lie, as after `load_state_dict`.
  outcome.memory = second.start;
  trainer->load(variables_in(outcome.memory));
  trainer->feed(second.sources(), second.table_rows);
  outcome.losses = run_steps(*trainer, second.steps());
  trainer->store();
  EXPECT_TRUE(agree(outcome, train(*backend_, second), 0));
}

TEST_P(GraphTraining, AFaultLeavesNoTrace) {
  const GraphProblem sound = fragile_problem();
  std::size_t step = 0;
  for (const Fault& fault : every_fault()) {
    step = (step + 1) % 4;
    SCOPED_TRACE(testing::Message() << fault.number << " in source " << fault.source);
    GraphProblem problem = sound;
    problem.table[fault.source].at(step * problem.batch_size + 19 - step) = fault.number;
    GraphOutcome outcome = {.memory = problem.start};
    const auto trainer = trainer_of(problem, outcome.memory);
    outcome.losses = run_steps(*trainer, problem.steps());
    trainer->store();

    GraphProblem before = sound;
    before.rows = step * problem.batch_size;
    const GraphOutcome expected =
        step > 0 ? train(*backend_, before) : GraphOutcome{.memory = sound.start};
    ASSERT_TRUE(agree(without_gradients(outcome), without_gradients(expected), 0));

    trainer->feed(sound.sources(), sound.table_rows);
    ASSERT_EQ(run_steps(*trainer, sound.steps()).size(), 4);
  }
}

TEST_P(GraphTraining, FunctionsAtTheirKinksAndFarOut) {
  for (graph::Unary layer : every_function()) {
    GraphBuilder net(0);
    layer.in = net.add(graph::Broadcast{net.tensor(1, 0, 0)}, 1);
    net.loss = {{net.add(layer, 1)}};
    net.numbers(1);
    GraphProblem problem = net.finish(1, 1);
    problem.rules = {{.rate = 0.5}};
    problem.clipping = {};
    for (const float x : awkward_numbers) {
      problem.start = {{.value = {x}, .gradient = {stale}, .steps = {0}}};
      EXPECT_TRUE(matches_reference(problem)) << "at " << x;
    }
  }
}

/// With one row in a step and a rate of 0, each loss is that row's.
TEST_P(GraphTraining, ASigmoidSaturatesAsInFloat32) {
  const std::vector<float> logits = {-200, -90, -80, -30, -5, 0, 5, 14, 16, 16.8F, 17, 30, 200};
  GraphBuilder net(0);
  const graph::Value x = net.numbers(1);
  const graph::Value shift = net.add(graph::Broadcast{net.tensor(1, 0, 0)}, 1);
  const graph::Value probability =
      net.unary(net.binary(x, graph::Operator::add, shift), graph::Function::sigmoid);
  net.loss = {{net.binary(probability, graph::Operator::cross_entropy, net.indices(1, 2))}};
  GraphProblem problem = net.finish(2 * logits.size(), 1);
  problem.order.clear();
  for (graph::Rule& rule : problem.rules) rule.rate = 0;
  for (std::size_t row = 0; row < problem.rows; ++row) {
    problem.table[0].at(row) = logits[row / 2];
    problem.table[1].at(row) = static_cast<float>(row % 2);
  }
  EXPECT_TRUE(matches_reference(problem));
}

INSTANTIATE_TEST_SUITE_P(Backends, GraphTraining, testing::ValuesIn(tuned_backends()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sprat::test
