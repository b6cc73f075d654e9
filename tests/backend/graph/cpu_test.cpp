// What the CPU's general path does apart: its own functions, its blocks, and its float32 sums.
#include <bit>
#include <cmath>
#include <numbers>

#include "backend/cpu/flush_denormals.h"
#include "backend/graph/suite.h"

namespace sprat::test {
namespace {

class CpuGraph : public GraphSuite {
 protected:
  static GraphOutcome pass_on(Backend& backend, const GraphProblem& problem) {
    return execute(*backend.executor(problem.graph), problem, problem.batch_size);
  }

  /// In a single pass and in training, and with the same bits on three threads.
  void expect_match(const GraphProblem& problem, double tolerance) const {
    const GraphOutcome passed = pass_on(*backend_, problem);
    const GraphOutcome trained = train(*backend_, problem);
    EXPECT_TRUE(agree(passed, pass_on(*reference_, problem), tolerance));
    EXPECT_TRUE(agree(trained, train(*reference_, problem), tolerance));
    ThreadPool pool(3);
    const auto shared = GetParam().make(pool);
    EXPECT_TRUE(agree(pass_on(*shared, problem), passed, 0));
    EXPECT_TRUE(agree(train(*shared, problem), trained, 0));
  }
};

GraphProblem with_plain_sgd(GraphProblem problem) {
  std::ranges::fill(problem.rules, graph::Rule{.rate = 0.01});
  return problem;
}

TEST_P(CpuGraph, Bfloat16IsCloseAndTheSameOnAnyThreads) {
  GraphBuilder net(3);
  graph::Value x = net.linear(net.numbers(70, true), 531);
  const graph::Value skipped = x = net.unary(x, graph::Function::tanh);
  x = net.add(graph::Linear{x, net.tensor(std::size_t{531} * 101, -0.07, 0.07), {}, true}, 101);
  x = net.binary(net.linear(x, 531), graph::Operator::add, skipped);
  net.outputs = {net.unary(net.linear(x, 67), graph::Function::tanh)};
  net.loss = {{net.unary(net.linear(x, 1), graph::Function::power, 2)}};
  // Two slabs, and a last panel that is too short to be rounded.
  GraphProblem problem = net.finish(600, 600);
  const GraphOutcome exact = pass_on(*backend_, problem);
  const graph::Graph& graph = problem.graph;
  problem.graph = {graph.layers(), graph.tensors(), graph.outputs(), graph.loss(), Precision::bf16};
  const GraphOutcome rounded = pass_on(*backend_, problem);
  EXPECT_EQ(rounded != exact, backend_->has_bfloat16());
  EXPECT_TRUE(agree(rounded, exact, 0.02));
  ThreadPool pool(3);
  EXPECT_TRUE(agree(pass_on(*GetParam().make(pool), problem), rounded, 0));
}

/// Floats of every exponent and both signs, and more where functions bend and saturate.
std::vector<float> all_over_the_range() {
  std::vector<float> numbers;
  for (std::uint32_t bits = 0; bits < 0x7f800000; bits += 1'000'003) {
    numbers.push_back(std::bit_cast<float>(bits));
    numbers.push_back(-numbers.back());
  }
  Random random(1);
  for (const double bound : {2, 16, 110}) {
    for (std::size_t i = 0; i < 3000; ++i)
      numbers.push_back(static_cast<float>(random.uniform(-bound, bound)));
  }
  return numbers;
}

/// In units of the last place of `exact`, or of the least denormal.
double ulps(float actual, double exact) {
  const auto nearest = static_cast<float>(exact);
  if (actual == nearest || (std::isnan(actual) && std::isnan(exact))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(nearest)) return INFINITY;
  return std::abs(actual - exact) / std::ldexp(1, std::max(std::ilogb(nearest), -126) - 23);
}

TEST_P(CpuGraph, FunctionsAreWithinAFewUlpsEverywhere) {
  using enum graph::Function;
  // Where float32's exponential overflows, a sigmoid is exactly 0.
  static constexpr auto divisor = [](double x) {
    return std::isinf(static_cast<float>(std::exp(-x))) ? INFINITY : 1 + std::exp(-x);
  };
  const std::pair<graph::Unary, double (*)(double)> functions[] = {
      {{0, exp}, [](double x) { return std::exp(x); }},
      {{0, log}, [](double x) { return std::log(x); }},
      {{0, tanh}, [](double x) { return std::tanh(x); }},
      {{0, sigmoid}, [](double x) { return 1 / divisor(x); }},
      {{0, silu}, [](double x) { return x / divisor(x); }},
      {{0, elu, 1, 1, 1}, [](double x) { return x > 0 ? x : std::expm1(x); }},
      {{0, softplus, 1, 20}, [](double x) { return x > 20 ? x : std::log1p(std::exp(x)); }},
      {{0, gelu}, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      {{0, power, 1.5}, [](double x) { return std::pow(x, 1.5); }}};
  const std::vector<float> numbers = all_over_the_range();
  const BatchSource source = {numbers.data(), 1};
  for (const auto& [layer, exact] : functions) {
    const graph::Graph graph({{graph::Input{}, 1}, {layer, 1}}, {}, {1}, {});
    const auto executor = backend_->executor(graph);
    ASSERT_TRUE(executor->forward({{&source, 1}, numbers.size()}, {}, 0));
    std::vector<float> results(numbers.size());
    executor->read(0, results.data());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      // GELU multiplies a denormal's rounding by x.
      const double limit = layer.function == gelu && numbers[i] < -12.9F ? 16 : 6;
      ASSERT_LE(ulps(results[i], exact(numbers[i])), limit)
          << "function " << static_cast<int>(layer.function) << " at " << numbers[i];
    }
  }
}

TEST_P(CpuGraph, ADenormalSigmoidKeepsItsLogarithmWhateverTheCallersMode) {
  GraphBuilder net(0);
  const graph::Value x = net.input(1, [](Random& /*random*/) { return -88; });
  const graph::Value y = net.input(1, [](Random& /*random*/) { return 1; });
  net.loss = {
      {net.binary(net.unary(x, graph::Function::sigmoid), graph::Operator::cross_entropy, y)}};
  const GraphProblem problem = net.finish(3, 3);
  const auto keeps_denormals = [] {
    const volatile float least = std::numeric_limits<float>::min();
    const volatile float half = least / 2;
    return half != 0;
  };
  EXPECT_FLOAT_EQ(train(*backend_, problem).losses[0], 88);
  EXPECT_TRUE(keeps_denormals());
  const cpu::FlushDenormals flush;
  const bool before = keeps_denormals();
  EXPECT_FLOAT_EQ(pass_on(*backend_, problem).losses[0], 88);
  EXPECT_EQ(keeps_denormals(), before);
}

/// One weight in both directions, with sides that are longer than any block and end in a part of a
/// vector.
TEST_P(CpuGraph, WideTiedLayersOnAFewRows) {
  for (const std::size_t rows : {1, 7, 33}) {
    SCOPED_TRACE(rows);
    GraphBuilder net(rows);
    const graph::Value code = net.linear(net.numbers(1045, true), 147);
    const graph::TensorId weight = std::get<graph::Linear>(net.layers()[code].operation).weight;
    const graph::Value hidden = net.unary(code, graph::Function::relu);
    net.outputs = {net.add(graph::Linear{hidden, weight, std::nullopt, true}, 1045)};
    net.loss = {{net.unary(net.outputs[0], graph::Function::power, 2), 1e-2}};
    expect_match(with_plain_sgd(net.finish(rows, rows)), 2e-5);
  }
}

/// Added one by one in float32, these equal terms would be wrong by a part in a thousand.
TEST_P(CpuGraph, SumsOverAHugeBatchKeepTheirPrecision) {
  GraphBuilder net(0);
  const graph::Value numbers = net.input(5, [](Random& random) { return 100 + random.uniform(); });
  const graph::Value x = net.concatenate({numbers, net.embedding(net.indices(1, 2), 2, 3)});
  net.loss = {{net.linear(x, 7), 0.1}};
  expect_match(with_plain_sgd(net.finish(100'000, 100'000)), 1e-5);
}

TEST_P(CpuGraph, ThreadsShareAnEmbeddingAndANormalisationOverSeveralSlabs) {
  GraphBuilder net(0);
  const graph::Value x = net.embedding(net.indices(2, 3000), 3000, 70);
  const graph::Value hidden = net.batch_norm(net.linear(x, 50));
  net.loss = {{net.unary(hidden, graph::Function::gelu)}};
  expect_match(with_plain_sgd(net.finish(1100, 1100)), 5e-5);
}

TEST_P(CpuGraph, SpareLanesLeakNothingOfAnEarlierBatch) {
  GraphBuilder net(0);
  const graph::Value x = net.batch_norm(net.linear(net.numbers(70, true), 70));
  const graph::Value y = net.linear(net.add(graph::LayerNorm{x}, 70), 2);
  net.loss = {{net.unary(y, graph::Function::softplus, 1, 20)}};
  const GraphProblem sound = net.finish(128, 128);
  GraphProblem poisoned = sound;
  std::ranges::fill(poisoned.table[0].numbers, std::numeric_limits<float>::quiet_NaN());
  const auto executor = backend_->executor(sound.graph);
  for (const std::size_t rows : {3, 17, 66}) {
    ASSERT_TRUE(std::isnan(execute(*executor, poisoned, 128).losses[0]));
    EXPECT_TRUE(agree(execute(*executor, sound, rows),
                      execute(*backend_->executor(sound.graph), sound, rows), 0))
        << rows << " rows";
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, CpuGraph, testing::ValuesIn(host_graph_backends()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sprat::test
