// Small cases of every kernel on Oclgrind, a simulator that reports races, uninitialised values and
// accesses out of bounds. CMakeLists.txt makes it the only OpenCL device.
#include <gmock/gmock.h>

#include <bit>
#include <regex>

#include "backend/gpu/sources.h"
#include "backend/graph/builder.h"
#include "backend/problem.h"
#include "gpu/adapters.h"
#include "support/compare.h"

namespace sprat::test {
namespace {

using gpu::Path;

gpu::Source kernel_of(const std::string& body, std::size_t threads) {
  const std::string mean = gpu::mean_source().text;
  return {"own",
          "#define THREADS " + std::to_string(threads) + mean.substr(mean.find('\n')) +
              "KERNEL own(BUFFERS, uint a, uint b, uint c, uint d) {" + body + "}",
          threads};
}

/// Oclgrind forgets which parts of a buffer are initialised when the host writes only some of it,
/// and keeps that record for the next buffer at the same address. So here only kernels write to the
/// back end's buffers, and none is freed.
class TrackedQueue final : public ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  std::unique_ptr<gpu::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<Alias>(kept_.emplace_back(queue_->allocate(bytes)).get());
  }

  void write(gpu::Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    gpu::Memory& source = *kept_.emplace_back(queue_->allocate(bytes.size()));
    queue_->write(source, 0, bytes);
    queue_->launch({copy_.get(),
                    bytes.size() / 4,
                    {.plan = &source, .turns = real(&memory)},
                    {gpu::word(offset / 4)}});
    fence()->wait();
  }

  void fill(gpu::Memory& memory, Range words, std::uint32_t value) override {
    write(memory, 4 * words.begin,
          std::as_bytes(std::span<const std::uint32_t>(std::vector(words.size(), value))));
  }

  void read(const gpu::Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    queue_->read(*real(&memory), offset, bytes);
  }

  void launch(const gpu::Launch& launch) override {
    auto buffers = launch.buffers.in_order();
    for (const gpu::Memory*& memory : buffers) memory = real(memory);
    queue_->launch(
        {launch.kernel, launch.groups, std::bit_cast<gpu::Buffers>(buffers), launch.numbers});
  }

  /// LLVM pairs a remainder with its quotient through `freeze`, an instruction that the check for
  /// uninitialised values does not know. A factor of 1 that LLVM cannot see keeps them apart.
  std::unique_ptr<gpu::Kernel> compile(const gpu::Source& source) override {
    return queue_->compile(
        {source.name, std::regex_replace(source.text, std::regex(" % "), " * get_work_dim() % "),
         source.threads});
  }

  std::unique_ptr<gpu::Blas> blas() override { return nullptr; }

 private:
  struct Alias final : gpu::Memory {
    explicit Alias(gpu::Memory* target) : memory(target) {}
    gpu::Memory* memory;
  };

  static const gpu::Memory* real(const gpu::Memory* alias) {
    return alias != nullptr ? static_cast<const Alias*>(alias)->memory : nullptr;
  }

  std::vector<std::unique_ptr<gpu::Memory>> kept_;
  std::unique_ptr<gpu::Kernel> copy_ =
      queue_->compile(kernel_of("turns[a + GROUP] = plan[GROUP];", 1));
};

gpu::Adapter simulator() {
  gpu::Adapter adapter = gpu::opencl_adapters().front();
  if (!adapter.device.name.starts_with("Oclgrind"))
    throw std::runtime_error("Run this with ctest.");
  adapter.open = [open = adapter.open](const Device& device) {
    return std::make_unique<TrackedQueue>(open(device));
  };
  return adapter;
}

template <typename Work>
std::string complaints_about(const Work& work) {
  testing::internal::CaptureStderr();
  work();
  // Its compiler warns that it does not unroll.
  return std::regex_replace(testing::internal::GetCapturedStderr(),
                            std::regex("\\d+ warnings? generated.\n"), "");
}

void expect_clean(const Shape& shape, const gpu::Overrides& overrides) {
  const Problem problem(shape);
  ThreadPool pool(1);
  Outcome actual;
  EXPECT_EQ(complaints_about([&] {
              actual = train(*gpu::make_backend(simulator(), pool, overrides), problem, 3, 2);
            }),
            "");
  const Outcome expected = train(*make_reference_backend(), problem, 3);
  EXPECT_TRUE(all_close(actual.losses, expected.losses, 1e-5));
  EXPECT_TRUE(all_close(actual.parameters, expected.parameters, 1e-5));
  EXPECT_TRUE(all_close(actual.held_out, expected.held_out, 1e-5));
}

TEST(Oclgrind, AGroupForEachMember) {
  expect_clean({.widths = {3, 5, 4, 3},
                .objective = make_objective("softmax"),
                .dropout = 0.2,
                .rows = 15,
                .batch_size = 9,
                .members = 2},
               {Path::group});
}

TEST(Oclgrind, AGroupTakingChunksOfAStreamedTable) {
  expect_clean({.widths = {2, 3, 1}, .optimizer = Optimizer::sgd, .rows = 330, .batch_size = 270},
               {.path = Path::group, .block = 1});
}

TEST(Oclgrind, FusedTiles) {
  expect_clean(
      {.widths = {3, 34, 2}, .objective = make_objective("softmax"), .rows = 42, .batch_size = 34},
      {.path = Path::tiled, .fused = true});
}

TEST(Oclgrind, SpreadTilesInSlabs) {
  expect_clean(
      {.widths = {33, 33, 1}, .objective = make_objective("squared"), .rows = 10, .batch_size = 7},
      {.path = Path::tiled, .fused = false, .slab = 4});
}

TEST(Oclgrind, Embeddings) {
  expect_clean({.widths = {3, 5, 1},
                .embeddings = true,
                .dropout = 0.2,
                .rows = 14,
                .batch_size = 10,
                .members = 2,
                .seed = 2},
               {.fused = true, .slab = 5});
}

/// Two pieces of one table, and two windows of slots for another.
TEST(Oclgrind, SlicesOfSparseTables) {
  expect_clean({.widths = {35, 3, 1},
                .embeddings = true,
                .levels = 80,
                .slots = 33,
                .rows = 12,
                .batch_size = 8},
               {.fused = true, .slab = 5, .slice = 3});
}

TEST(Oclgrind, VectorLoadsAndTheKernelThatFills) {
  expect_clean({.widths = {4, 8, 4, 1}, .rows = 6, .batch_size = 5},
               {.path = Path::tiled, .tile = gpu::modest_tile.with_vectors(), .transfer = 50});
}

TEST(Oclgrind, Averages) {
  const Problem problem({.widths = {2, 2, 1}, .embeddings = true, .rows = 8, .members = 2});
  ThreadPool pool(1);
  Outcome actual;
  EXPECT_EQ(
      complaints_about([&] { actual = validate(*gpu::make_backend(simulator(), pool), problem); }),
      "");
  EXPECT_TRUE(
      all_close(actual.parameters, validate(*make_reference_backend(), problem).parameters, 1e-5));
}

TEST(Oclgrind, TheMeanAndEveryTileOfTheProduct) {
  const Problem problem({.widths = {2, 1}, .members = 2});
  constexpr std::size_t side = 9;
  const std::vector<float> ones(side * side, 1);
  ThreadPool pool(1);
  for (const gpu::Tile tile : gpu::all_tiles) {
    const auto backend = gpu::make_backend(simulator(), pool, {.tile = tile});
    std::vector<float> product(ones.size());
    std::vector<double> losses(2);
    EXPECT_EQ(complaints_about([&] {
                const auto multipliers = backend->multipliers(side);
                multipliers[0]->load(ones, ones);
                multipliers[0]->multiply(1);
                multipliers[0]->fetch(product);
                backend->trainer(problem.job, problem.data)
                    ->run_for_mean(std::vector{1.0F, 1.0F}, 2, losses);
              }),
              "");
    EXPECT_THAT(product, testing::Each(side));
    EXPECT_THAT(losses, testing::Each(testing::Gt(0)));
  }
}

void expect_clean(const GraphProblem& problem, const gpu::Overrides& overrides) {
  ThreadPool pool(1);
  GraphOutcome actual;
  EXPECT_EQ(complaints_about(
                [&] { actual = train(*gpu::make_backend(simulator(), pool, overrides), problem); }),
            "");
  EXPECT_TRUE(agree(actual, train(*make_reference_backend(), problem)));
}

/// Two blocks of rows, and a short batch.
TEST(Oclgrind, AGraphInBlocksOfRows) {
  GraphBuilder net(0);
  graph::Value x = net.concatenate({net.numbers(1), net.embedding(net.indices(2, 3), 3, 1)});
  x = net.add(graph::Softmax{net.add(graph::Dropout{net.linear(x, 2), 0.2}, 2)}, 2);
  net.loss = {{net.add(graph::Pick{x, net.indices(1, 2)}, 1)}};
  expect_clean(net.finish(19, 17), {Path::tiled});
}

TEST(Oclgrind, AGraphInTilesAndBlocksOfColumns) {
  GraphBuilder net(0);
  const graph::Value x = net.unary(net.linear(net.numbers(4), 65), graph::Function::tanh);
  net.loss = {{net.unary(net.batch_norm(net.linear(x, 9)), graph::Function::tanh)}};
  expect_clean(net.finish(6, 6), {Path::tiled});
}

TEST(Oclgrind, AGraphInSlicesWithClippingAndAFault) {
  GraphBuilder net(0);
  const graph::Value x = net.linear(net.embedding(net.indices(1, 2), 2, 1), 1);
  net.loss = {{x, 1, graph::Reduction::weighted_mean, net.indices(1, 100)}};
  GraphProblem problem = net.finish(12, 6);
  problem.order.clear();
  problem.clipping.norm = 0.1;
  problem.table[0].at(7) = problem.table[0].at(8) = 1e10F;
  for (const Path path : {Path::group, Path::tiled})
    expect_clean(problem, {.path = path, .slab = 4});
}

TEST(Oclgrind, DoesComplainOfEachFault) {
  const auto complaints = [](const std::string& body) {
    const gpu::Source source = kernel_of(body, 8);
    const gpu::Adapter adapter = simulator();
    const auto queue = adapter.open(adapter.device);
    const auto memory = queue->allocate(4 * source.threads);
    const auto kernel = queue->compile(source);
    return complaints_about([&] {
      queue->launch({kernel.get(), 1, {.results = memory.get()}});
      queue->fence()->wait();
    });
  };
  EXPECT_THAT(complaints("results[0] = THREAD;"), testing::HasSubstr("data race"));
  EXPECT_THAT(complaints("results[THREAD + 1] = 0;"), testing::HasSubstr("Invalid write"));
  EXPECT_THAT(complaints("SHARED float x[THREADS]; if (a) x[THREAD] = b; results[THREAD] = x[b];"),
              testing::HasSubstr("Uninitialized"));
  EXPECT_THAT(complaints("results[THREAD] *= 2;"), testing::HasSubstr("Uninitialized"));
}

}  // namespace
}  // namespace sprat::test
