// Single passes of the general path: every tuned back end of the host against the reference.
#include "backend/graph/suite.h"

namespace sprat::test {
namespace {

class GraphExecution : public GraphSuite {
 protected:
  static GraphOutcome execute_on(Backend& backend, const GraphProblem& problem, std::size_t rows) {
    return execute(*backend.executor(problem.graph), problem, rows);
  }

  testing::AssertionResult matches_reference(const GraphProblem& problem) const {
    auto result = agree(execute_on(*backend_, problem, problem.batch_size),
                        execute_on(*reference_, problem, problem.batch_size));
    return result ? result : result << problem;
  }
};

GraphProblem executor_problem(std::uint64_t seed) {
  GraphShape shape = random_graph_shape(~seed);
  shape.for_executor = true;
  shape.steps = 1;
  return random_problem(shape);
}

/// One number through `layers`, which read each other in turn.
GraphProblem function_problem(const std::vector<graph::Unary>& layers, float x) {
  GraphBuilder net(0);
  graph::Value value = net.input(
      1, [x](Random& /*random*/) { return x; }, true);
  for (const graph::Unary& layer : layers)
    value = net.unary(value, layer.function, layer.a, layer.b, layer.c);
  net.outputs = {value};
  return net.finish(1, 1);
}

TEST_P(GraphExecution, RandomGraphs) {
  for (std::uint64_t seed = 0; seed < random_graphs; ++seed)
    ASSERT_TRUE(matches_reference(executor_problem(seed))) << "seed " << seed;
}

TEST_P(GraphExecution, EveryKindOfLayer) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    ASSERT_TRUE(matches_reference(
        random_problem({.every_kind = true, .steps = 1, .for_executor = true, .seed = seed})));
  }
}

TEST_P(GraphExecution, FunctionsAtTheirKinksAndFarOut) {
  for (const graph::Unary& layer : every_function()) {
    for (const float x : awkward_numbers)
      EXPECT_TRUE(matches_reference(function_problem({layer}, x))) << "at " << x;
  }
}

TEST_P(GraphExecution, NoFunctionHidesANotANumber) {
  for (const graph::Unary& layer : every_function()) {
    const GraphProblem problem = function_problem({layer}, std::numeric_limits<float>::quiet_NaN());
    EXPECT_TRUE(std::isnan(execute_on(*backend_, problem, 1).outputs[0][0])) << problem;
  }
}

TEST_P(GraphExecution, AReluOrAClampStopsAnInfiniteGradient) {
  using enum graph::Function;
  for (const graph::Unary& gate : {graph::Unary{0, relu}, graph::Unary{0, clamp, 0, 1, 1}}) {
    const GraphProblem problem = function_problem({gate, {0, power, 0.5}}, -1);
    EXPECT_EQ(execute_on(*backend_, problem, 1).input_gradients[0][0], 0) << problem;
  }
}

TEST_P(GraphExecution, LargeNumbersUpsetNoSoftmaxOrNormalisation) {
  GraphBuilder net(0);
  const graph::Value x = net.input(
      5, [](Random& random) { return 200 + 3 * random.normal(); }, true);
  net.outputs = {net.add(graph::Softmax{x, true}, 5), net.batch_norm(x),
                 net.add(graph::Softmax{x, false}, 5), net.add(graph::LayerNorm{x}, 5)};
  EXPECT_TRUE(matches_reference(net.finish(70, 70)));
}

TEST_P(GraphExecution, ASecondBackwardPassGivesTheSame) {
  for (std::uint64_t seed = 0; seed < random_graphs / 3; ++seed) {
    const GraphProblem problem = executor_problem(seed);
    const auto executor = backend_->executor(problem.graph);
    ASSERT_TRUE(agree(execute(*executor, problem, problem.batch_size, 2),
                      execute_on(*backend_, problem, problem.batch_size), 0))
        << problem;
  }
}

TEST_P(GraphExecution, BatchesMayGrowAndShrink) {
  const GraphProblem problem = random_problem(
      {.every_kind = true, .widest = 5, .batch_size = 150, .steps = 1, .for_executor = true});
  const auto executor = backend_->executor(problem.graph);
  for (const std::size_t rows : {5, 150, 2, 67, 149}) {
    ASSERT_TRUE(agree(execute(*executor, problem, rows), execute_on(*backend_, problem, rows), 0))
        << rows << " rows";
  }
}

TEST_P(GraphExecution, AFaultMovesNoStatistic) {
  const GraphProblem sound = fragile_problem();
  const auto executor = backend_->executor(sound.graph);
  for (const Fault& fault : every_fault()) {
    GraphProblem problem = sound;
    problem.table[fault.source].at(76) = fault.number;
    EXPECT_TRUE(agree(execute(*executor, problem, 77), {.memory = sound.start}, 0))
        << fault.number << " in source " << fault.source;
    // The row just past the batch is not its concern.
    EXPECT_TRUE(agree(execute(*executor, problem, 76), execute_on(*reference_, sound, 76)));
  }
}

TEST_P(GraphExecution, AnUpdateAloneMatches) {
  Random random(2);
  for (std::size_t round = 0; round < 40; ++round) {
    GraphBuilder net(round);
    for (const std::size_t size : {1, 7, 16, 33, 1001}) net.tensor(size, -1, 1, size != 16);
    GraphProblem problem = net.finish(1, 1);
    for (Arrays& arrays : problem.start) {
      for (float& number : arrays.gradient) number = static_cast<float>(random.normal());
    }
    const auto updated_by = [&](Backend& backend) {
      GraphOutcome outcome = {.memory = problem.start};
      for (std::size_t step = 0; step < 2; ++step)
        backend.update(variables_in(outcome.memory), problem.rules, problem.clipping);
      return outcome;
    };
    ASSERT_TRUE(agree(updated_by(*backend_), updated_by(*reference_), 1e-5)) << "round " << round;
  }
}

TEST_P(GraphExecution, ThreadsChangeNoBit) {
  GraphProblem wide = typical_problem(200, 210, 2, graph::Function::silu);
  wide.clipping.norm = 0.5;
  const GraphProblem tall = random_problem(
      {.every_kind = true, .widest = 5, .batch_size = 1100, .steps = 1, .margin = 0});
  for (const GraphProblem& problem : {wide, tall}) {
    const GraphOutcome trained = train(*backend_, problem);
    const GraphOutcome executed = execute_on(*backend_, problem, problem.batch_size);
    for (const std::size_t threads : {2, 5}) {
      ThreadPool pool(threads);
      const auto backend = GetParam().make(pool);
      EXPECT_TRUE(agree(train(*backend, problem), trained, 0)) << threads;
      EXPECT_TRUE(agree(execute_on(*backend, problem, problem.batch_size), executed, 0)) << threads;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, GraphExecution, testing::ValuesIn(host_graph_backends()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sprat::test
