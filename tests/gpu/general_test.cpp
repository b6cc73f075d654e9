// What only the GPU's general path has: blocks, slices, rounds, streaming and its counters.
#include <gmock/gmock.h>

#include "gpu/adapters.h"
#include "gpu/general_problems.h"
#include "support/scratch.h"

namespace sprat::test {
namespace {

using gpu::Overrides;
using gpu::Path;
using graph::Function;
using testing::ContainsRegex;

class GpuGeneral : public testing::TestWithParam<gpu::Adapter> {
 protected:
  std::unique_ptr<Backend> open(const Overrides& overrides = {}) {
    return gpu::make_backend(adapter_, pool_, overrides);
  }

  testing::AssertionResult matches_reference(const GraphProblem& problem,
                                             const Overrides& overrides = {},
                                             double tolerance = 5e-5) {
    auto result = agree(train(*open(overrides), problem), train(*make_reference_backend(), problem),
                        tolerance);
    return result ? result : result << problem;
  }

  DeviceCounters count(const GraphProblem& problem, const Overrides& overrides = {}) {
    const auto backend = open(overrides);
    train(*backend, problem);
    return backend->counters().value();
  }

  gpu::Adapter adapter_ = GetParam();
  ThreadPool pool_{1};
};

/// Runs the groups one by one from the last, where a CPU would start with the first.
class BackwardsQueue final : public ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  void launch(const gpu::Launch& launch) override {
    for (std::size_t group = launch.groups; group-- > 0;) {
      gpu::Launch one = {launch.kernel, 1, launch.buffers, launch.numbers};
      one.numbers[1] += gpu::word(group);
      queue_->launch(one);
    }
  }
  std::unique_ptr<gpu::Graph> record(std::span<const gpu::Launch> /*launches*/) override {
    return nullptr;
  }
};

TEST_P(GpuGeneral, FusionStreamingAndTheOrderOfGroupsChangeNoBit) {
  gpu::Adapter backwards = adapter_;
  backwards.open = [this](const Device& device) {
    return std::make_unique<BackwardsQueue>(adapter_.open(device));
  };
  const auto apart = open({.path = Path::tiled, .fused = false});
  const std::array others = {open({Path::tiled}), open({Path::group}), open({.block = 2}),
                             gpu::make_backend(backwards, pool_, {Path::tiled, gpu::modest_tile})};
  for (std::uint64_t seed = 100; seed < 140; ++seed) {
    const GraphProblem problem = random_problem(random_graph_shape(seed));
    const GraphOutcome expected = train(*apart, problem);
    ASSERT_TRUE(agree(expected, train(*make_reference_backend(), problem))) << problem;
    for (const auto& backend : others)
      ASSERT_TRUE(agree(train(*backend, problem), expected, 0)) << problem;
  }
}

TEST_P(GpuGeneral, TilesChangeNoBit) {
  const GraphProblem problem = typical_problem(131, 130, 1, Function::tanh);
  const GraphOutcome expected = train(*open({Path::group}), problem);
  for (const gpu::Tile tile : gpu::all_tiles) {
    if (tile.threads() > adapter_.limits.group_size) continue;
    EXPECT_TRUE(agree(train(*open({Path::tiled, tile}), problem), expected, 0)) << tile.rows();
  }
}

TEST_P(GpuGeneral, SumsInSlices) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    GraphProblem problem = random_problem({.every_kind = true, .widest = 9, .seed = seed});
    problem.clipping.norm = 0.5;
    for (const Path path : {Path::group, Path::tiled})
      EXPECT_TRUE(matches_reference(problem, {.path = path, .slab = 4}));
  }
}

TEST_P(GpuGeneral, SumsInChunks) {
  GraphBuilder net(0);
  const graph::Value x =
      net.concatenate({net.embedding(net.indices(3, 700), 700, 2), net.numbers(1100)});
  net.loss = {{net.unary(net.linear(x, 2), Function::power, 2)}};
  EXPECT_TRUE(matches_reference(net.finish(1500, 1200), {.slab = 4096}));
}

TEST_P(GpuGeneral, ALargeBatchOfUnscaledRowsKeepsItsPrecision) {
  GraphBuilder net(0);
  const graph::Value unscaled = net.input(2, [](Random& from) { return 500 + 20 * from.normal(); });
  const graph::Value constant = net.input(1, [](Random& /*from*/) { return 12345.678; });
  const graph::Value x = net.concatenate({net.batch_norm(net.concatenate({unscaled, constant})),
                                          net.embedding(net.indices(1, 2), 2, 2)});
  // Every row's gradient has one sign, so rounding does not cancel.
  net.loss = {{net.unary(net.linear(x, 1), Function::softplus, 1, 20)}};
  EXPECT_TRUE(matches_reference(net.finish(100000, 100000), {}, 3e-6));
}

TEST_P(GpuGeneral, ASaturatedTanhPassesNoGradient) {
  GraphBuilder net(0);
  const graph::Value shift = net.add(graph::Broadcast{net.tensor(1, 0, 0)}, 1);
  const graph::Value far = net.input(1, [](Random& from) { return from.uniform(9.1, 200); });
  for (const auto operation : {graph::Operator::add, graph::Operator::subtract})
    net.loss.push_back({net.unary(net.binary(shift, operation, far), Function::tanh)});
  const GraphOutcome outcome = train(*open(), net.finish(500, 500));
  EXPECT_THAT(outcome.memory[0].gradient, testing::ElementsAre(0));
}

TEST_P(GpuGeneral, ALongLaunchIsCutUp) {
  GraphBuilder net(0);
  net.loss = {{net.embedding(net.indices(1, 40000), 40000, 4)}};
  const GraphProblem large = net.finish(2000, 2000);
  const auto run_with = [&](std::size_t units) {
    adapter_.limits.units = units;
    const auto backend = open();
    const GraphOutcome outcome = train(*backend, large);
    return std::pair(outcome, backend->counters()->launches);
  };
  const auto [whole, few] = run_with(100);
  const auto [cut, many] = run_with(1);
  EXPECT_GT(many, few);
  EXPECT_TRUE(agree(cut, whole, 0));
}

TEST_P(GpuGeneral, SeedsAndFaultsCarryOverFromRoundToRound) {
  GraphBuilder net(0);
  const graph::Value x = net.add(graph::Dropout{net.embedding(net.indices(1, 3), 3, 2), 0.5}, 2);
  net.loss = {{net.unary(net.unary(x, Function::affine, 1, -1), Function::power, 2)}};
  GraphProblem problem = net.finish(4200, 1);
  problem.order.clear();
  problem.rules.assign(problem.rules.size(), {.rate = 0.01});
  problem.table[0].at(4150) = 3;
  const GraphOutcome outcome = train(*open(), problem);
  EXPECT_EQ(outcome.losses.size(), 4150);
  EXPECT_TRUE(agree(outcome, train(*make_reference_backend(), problem)));
}

TEST_P(GpuGeneral, ATableThatDoesNotFitIsStreamed) {
  const GraphProblem problem = tutorial_problem(9000, 100);
  const GraphOutcome expected = train(*open(), problem);
  adapter_.limits.largest_buffer = 1 << 16;
  const auto backend = open();
  EXPECT_TRUE(agree(train(*backend, problem), expected, 0));
  EXPECT_GT(backend->counters()->table_uploads, 4);
}

TEST_P(GpuGeneral, WhatDoesNotFitIsRefused) {
  const auto refusal = [&](const GraphProblem& problem) {
    return error_from([&] { train(*open(), problem); });
  };
  adapter_.limits.largest_buffer = 1 << 16;
  EXPECT_THAT(refusal(wide_problem(4, 4)),
              ContainsRegex(": the network would need .*\nUse a smaller network, or"));
  EXPECT_THAT(refusal(tutorial_problem(3000, 3000)),
              ContainsRegex(": a batch would need .*\nUse a smaller batch, or"));
}

TEST_P(GpuGeneral, AStepIsFewLaunches) {
  adapter_.limits.units = 6;
  const Overrides one_tile = {.tile = gpu::modest_tile};
  EXPECT_EQ(count(tutorial_problem(759, 32)).launches, 1);
  EXPECT_EQ(count(tutorial_problem(32, 32), {Path::tiled}).launches, 3);
  GraphProblem wide = wide_problem(256, 256);
  EXPECT_EQ(count(wide, one_tile).launches, 13);
  wide.clipping.norm = 1;
  EXPECT_EQ(count(wide, one_tile).launches, 15);
  EXPECT_EQ(count(wide_problem(520, 520), one_tile).launches, 27);
}

/// A queue that counts what is costly to make.
class MakingQueue final : public ForwardingQueue {
 public:
  MakingQueue(std::unique_ptr<Queue> queue, std::size_t& made)
      : ForwardingQueue(std::move(queue)), made_(made) {}

  std::unique_ptr<gpu::Memory> allocate(std::size_t bytes) override {
    ++made_;
    return ForwardingQueue::allocate(bytes);
  }
  std::unique_ptr<gpu::Kernel> compile(const gpu::Source& source) override {
    ++made_;
    return ForwardingQueue::compile(source);
  }
  std::unique_ptr<gpu::Graph> record(std::span<const gpu::Launch> launches) override {
    ++made_;
    return ForwardingQueue::record(launches);
  }

 private:
  std::size_t& made_;
};

TEST_P(GpuGeneral, LaterCallsMakeNothingAndWaitOnce) {
  std::size_t made = 0;
  adapter_.open = [&made, open = adapter_.open](const Device& device) {
    return std::make_unique<MakingQueue>(open(device), made);
  };
  GraphProblem problem = typical_problem(6, 16, 4, Function::tanh);
  const auto backend = open({Path::tiled});
  const auto trainer = backend->graph_trainer(problem.graph);
  trainer->load(variables_in(problem.start));
  trainer->feed(problem.sources(), problem.table_rows);
  run_steps(*trainer, problem.steps());
  trainer->store();
  const std::size_t at_first = made;
  trainer->load(variables_in(problem.start));
  for (const std::size_t rows : {16, 5, 16}) {
    const DeviceCounters before = backend->counters().value();
    for (graph::Rule& rule : problem.rules) rule.rate /= 2;
    trainer->feed(problem.sources(), rows);
    ASSERT_EQ(run_steps(*trainer, {rows, nullptr, rows, problem.rules}).size(), 1);
    const DeviceCounters after = backend->counters().value();
    EXPECT_EQ(after.uploads - before.uploads, 2);
    EXPECT_EQ(after.waits - before.waits, 1);
    EXPECT_EQ(after.downloads - before.downloads, 1);
  }
  EXPECT_EQ(made, at_first);
}

INSTANTIATE_TEST_SUITE_P(, GpuGeneral, testing::ValuesIn(usable_adapters()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sprat::test
