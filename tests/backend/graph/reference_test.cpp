// The general path's reference, against calculus and worked examples. tests/torch has PyTorch.
#include <gmock/gmock.h>

#include <numeric>

#include "backend/graph/builder.h"
#include "backend/graph/random.h"

namespace sprat::test {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::FloatNear;

GraphOutcome reference_pass(const GraphProblem& problem) {
  return execute(*make_reference_backend()->executor(problem.graph), problem, problem.rows);
}

/// The number whose gradient `execute` finds.
double pulled_back(const GraphProblem& problem) {
  const GraphOutcome outcome = reference_pass(problem);
  double total = loss_gradient * outcome.losses.at(0);
  for (std::size_t output = 0; output < outcome.outputs.size(); ++output) {
    const Floats given = output_gradient(problem, output, problem.rows);
    total = std::inner_product(given.begin(), given.end(), outcome.outputs[output].begin(), total);
  }
  return total;
}

/// `number` is one of the problem's. The step is long because the layers round to float32.
testing::AssertionResult is_slope(double gradient, const GraphProblem& problem, float& number) {
  const float start = number;
  const float high = number = start + 2e-3F;
  const double above = pulled_back(problem);
  const float low = number = start - 2e-3F;
  const double slope = (above - pulled_back(problem)) / (high - low);
  number = start;
  if (std::abs(gradient - slope) < 3e-4 + 2e-3 * std::abs(slope))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << gradient << ", but the slope is " << slope << problem;
}

void expect_slopes(GraphProblem problem) {
  const GraphOutcome outcome = reference_pass(problem);
  for (std::size_t id = 0; id < problem.start.size(); ++id) {
    const Floats& gradient = outcome.memory[id].gradient;
    for (std::size_t i = 0; i < gradient.size(); i += 1 + gradient.size() / 16)
      ASSERT_TRUE(is_slope(gradient[i], problem, problem.start[id].value[i])) << "tensor " << id;
  }
  const Floats& gradient = outcome.input_gradients[0];
  const std::size_t width = problem.graph.sources()[0];
  Floats by_table_row(problem.table_rows * width);
  for (std::size_t i = 0; i < gradient.size(); ++i)
    by_table_row[problem.row_at(i / width) * width + i % width] += gradient[i];
  for (std::size_t i = 0; !gradient.empty() && i < by_table_row.size(); ++i)
    ASSERT_TRUE(is_slope(by_table_row[i], problem, problem.table[0].at(i / width, i % width)));
}

TEST(GraphReference, GradientsMatchFiniteDifferences) {
  for (std::uint64_t seed = 0; seed < SPRAT_RANDOM_SHAPES / 3 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_slopes(random_problem({.every_kind = seed % 50 == 0,
                                  .widest = seed % 50 == 0 ? 2U : 5U,
                                  .batch_size = 3,
                                  .steps = 1,
                                  .stops = false,
                                  .for_executor = true,
                                  .margin = 0.03,
                                  .seed = seed}));
  }
}

/// A differentiable input whose rows, in turn, are `numbers`.
graph::Value given_input(GraphBuilder& net, std::size_t width, const std::vector<double>& numbers) {
  return net.input(
      width,
      [=, next = std::size_t{0}](Random&) mutable { return numbers[next++ % numbers.size()]; },
      true);
}

GraphProblem in_order(GraphBuilder& net, std::size_t rows) {
  GraphProblem problem = net.finish(rows, rows);
  problem.order.clear();
  return problem;
}

TEST(GraphReference, SlopesAtKinksAreThoseOfPyTorch) {
  using enum graph::Function;
  const auto slope_at_zero = [](graph::Unary layer) {
    GraphBuilder net(0);
    layer.in = given_input(net, 1, {0});
    net.loss = {{net.add(layer, 1), 1 / static_cast<double>(loss_gradient)}};
    return reference_pass(in_order(net, 1)).input_gradients[0][0];
  };
  EXPECT_EQ(slope_at_zero({0, relu}), 0);
  EXPECT_EQ(slope_at_zero({0, abs}), 0);
  EXPECT_EQ(slope_at_zero({0, leaky_relu, 0.25}), 0.25);
  EXPECT_EQ(slope_at_zero({0, elu, 2, 3, 0.5}), 3);
  EXPECT_EQ(slope_at_zero({0, clamp, 0, 6, 0}), 0);
  EXPECT_EQ(slope_at_zero({0, clamp, -1, 0, 1}), 1);
  EXPECT_EQ(slope_at_zero({0, detach}), 0);
}

TEST(GraphReference, CrossEntropyClampsWhereAFloat32SigmoidSaturates) {
  const auto loss_at = [](double logit, double target) {
    GraphBuilder net(0);
    const graph::Value x = net.unary(given_input(net, 1, {logit}), graph::Function::sigmoid);
    net.loss = {{net.binary(x, graph::Operator::cross_entropy, given_input(net, 1, {target}))}};
    const GraphOutcome outcome = reference_pass(in_order(net, 1));
    EXPECT_EQ(outcome.input_gradients[1][0], 0);
    return std::vector{outcome.losses[0], outcome.input_gradients[0][0] / loss_gradient};
  };
  EXPECT_THAT(loss_at(16, 0), ElementsAre(FloatEq(23 * std::log(2.0F)), FloatEq(1)));
  EXPECT_THAT(loss_at(17, 0), ElementsAre(100, 0));
  EXPECT_THAT(loss_at(-80, 1), ElementsAre(FloatEq(80), FloatNear(0, 1e-20F)));
  EXPECT_THAT(loss_at(-89, 1), ElementsAre(100, 0));
}

TEST(GraphReference, RunningStatisticsMoveToTheUnbiasedVariance) {
  GraphBuilder net(0);
  const graph::Statistics running = {net.tensor(1, 0, 0, false), net.tensor(1, 1, 1, false)};
  net.outputs = {net.add(
      graph::BatchNorm{.in = given_input(net, 1, {1, 5}), .running = running, .epsilon = 12}, 1)};
  const GraphOutcome outcome = reference_pass(in_order(net, 2));
  EXPECT_THAT(outcome.outputs[0], ElementsAre(-0.5, 0.5));
  EXPECT_FLOAT_EQ(outcome.memory[running.mean].value[0], 0.3F);
  EXPECT_FLOAT_EQ(outcome.memory[running.variance].value[0], 1.7F);
}

TEST(GraphReference, APaddingRowAndAnIgnoredLabelGetNoGradient) {
  GraphBuilder net(0);
  const graph::Value vectors =
      net.add(graph::Embedding{given_input(net, 1, {0, 1, 2}), net.tensor(6, 2, 2), 3, 1}, 2);
  const graph::Value picked = net.add(graph::Pick{vectors, given_input(net, 1, {1, 1, 0}), 0}, 1);
  net.loss = {{picked, 4, graph::Reduction::sum}};
  const GraphOutcome outcome = reference_pass(in_order(net, 3));
  EXPECT_THAT(outcome.losses, ElementsAre(16));
  EXPECT_THAT(outcome.memory[0].gradient, ElementsAre(0, 4 * loss_gradient, 0, 0, 0, 0));
}

/// From 1, with gradients of 2, -1 and 0.5.
float after_three_steps(const graph::Rule& rule, const graph::Clipping& clipping = {}) {
  Memory memory = {{{1}, {0}, 0, {0}, {0}, {0}, {0}}};
  for (const float gradient : {2.0F, -1.0F, 0.5F}) {
    memory[0].gradient = {gradient};
    make_reference_backend()->update(variables_in(memory), {&rule, 1}, clipping);
  }
  return memory[0].value[0];
}

/// The expected numbers are what torch.optim gives.
TEST(GraphReference, OptimisersTakeTheStepsOfPyTorch) {
  using enum graph::Method;
  const std::vector<std::pair<graph::Rule, float>> cases = {
      {{.method = sgd, .rate = 0.1, .decay = 0.5, .maximize = true, .dampening = 0.5}, 0.9928750F},
      {{.method = sgd, .rate = 0.1, .momentum = 0.9, .dampening = 0.5}, 0.5280000F},
      {{.method = sgd, .rate = 0.1, .momentum = 0.9, .nesterov = true}, 0.4882000F},
      {{adam, 0.1, 0.5, false, false, 0.9, 0.5, 0.01}, 0.7674458F},
      {{adam, 0.1, 0.5, true, true, 0.9, 0.5, 0.01}, 1.0198344F},
      {{.method = adam, .rate = 0.1, .momentum = 0.9, .smoothing = 0.5, .amsgrad = true},
       0.8444390F},
      {{.method = rmsprop, .rate = 0.1, .decay = 0.5, .smoothing = 0.9, .epsilon = 0.01},
       0.6602239F},
      {{.method = rmsprop, .rate = 0.1, .momentum = 0.5, .smoothing = 0.9, .centered = true},
       0.5626080F}};
  for (const auto& [rule, expected] : cases) EXPECT_NEAR(after_three_steps(rule), expected, 1e-6);
  EXPECT_NEAR(after_three_steps({sgd, 0.1}, {.value = 0.75}), 0.95, 1e-6);
  EXPECT_NEAR(after_three_steps({sgd, 0.1}, {.value = 1.5, .norm = 1.25}), 0.925, 1e-6);
}

}  // namespace
}  // namespace sprat::test
