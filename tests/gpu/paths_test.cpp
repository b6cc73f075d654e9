// What only the GPU back end has: tiles, fusion, slabs, slices, streaming, memory and counters.
#include <gmock/gmock.h>

#include "backend/gpu/session.h"
#include "backend/problem.h"
#include "gpu/adapters.h"
#include "runtime/devices.h"
#include "support/compare.h"
#include "support/empty_cache.h"
#include "support/platform.h"

namespace sprat::test {
namespace {

using gpu::Overrides;
using gpu::Path;
using testing::HasSubstr;

const Shape tutorial = {.widths = {8, 6, 4, 1},
                        .activation = Activation::sigmoid,
                        .optimizer = Optimizer::sgd,
                        .rows = 759,
                        .batch_size = 32};

/// Two tiles of the smallest size each way, and a short last batch.
Shape bag(bool embeddings) {
  return {.widths = {5, 70, 37, 3},
          .objective = make_objective("softmax"),
          .embeddings = embeddings,
          .dropout = 0.2,
          .rows = 200,
          .batch_size = 70,
          .members = 3};
}

class Gpu : public testing::TestWithParam<gpu::Adapter> {
 protected:
  std::unique_ptr<Backend> open(const Overrides& overrides = {}) {
    return gpu::make_backend(adapter_, pool_, overrides);
  }

  Outcome run(const Problem& problem, const Overrides& overrides, std::size_t steps = 5) {
    return train(*open(overrides), problem, steps);
  }

  void expect_reference(const Problem& problem, const Overrides& overrides) {
    const Outcome expected = train(*make_reference_backend(), problem, 5);
    const Outcome actual = run(problem, overrides);
    EXPECT_TRUE(all_close(actual.losses, expected.losses, 1e-5));
    EXPECT_TRUE(all_close(actual.parameters, expected.parameters, 1e-5));
    EXPECT_TRUE(all_close(actual.held_out, expected.held_out, 1e-5));
  }

  gpu::Adapter adapter_ = GetParam();
  ThreadPool pool_{2};
};

TEST_P(Gpu, TilesAndFusionChangeNoBit) {
  for (const bool embeddings : {false, true}) {
    const Problem problem(bag(embeddings));
    const Outcome expected = run(problem, {Path::tiled});
    for (const gpu::Tile tile : gpu::all_tiles) {
      if (tile.threads() > adapter_.limits.group_size) continue;
      for (const bool fused : {false, true})
        EXPECT_EQ(run(problem, {Path::tiled, tile, fused}), expected) << tile.rows() << fused;
    }
  }
}

TEST_P(Gpu, VectorLoadsChangeNoBit) {
  // Some layers' terms come in whole vectors, and only the first member's weights are aligned.
  const Problem problem(
      {.widths = {12, 72, 38, 8, 1}, .rows = 100, .batch_size = 70, .members = 2});
  const Outcome expected = run(problem, {Path::tiled});
  for (const gpu::Tile tile : {gpu::all_tiles.front(), gpu::all_tiles.back()}) {
    if (tile.threads() > adapter_.limits.group_size) continue;
    EXPECT_EQ(run(problem, {Path::tiled, tile.with_vectors()}), expected) << tile.rows();
  }
}

TEST_P(Gpu, ATunedStepGivesTheSameBits) {
  const EmptyCache cache;
  const Problem problem({.widths = {16, 64, 64, 1}, .rows = 2600, .batch_size = 2100});
  const Outcome expected = run(problem, {.tile = gpu::modest_tile}, 3);
  const std::size_t files = cache.files().size();
  const auto backend = open();
  EXPECT_EQ(train(*backend, problem, 3), expected);
  EXPECT_GT(cache.files().size(), files);
  EXPECT_TRUE(backend->trainer(problem.job, problem.data)->setup().contains("slice"));
}

/// The last slice is short, and in the last batch some are empty.
TEST_P(Gpu, BatchesOfSeveralSlices) {
  for (const bool embeddings : {false, true}) {
    const Problem problem(bag(embeddings));
    expect_reference(problem, {.path = Path::tiled, .slice = 16});
    expect_reference(problem, {.path = Path::tiled, .slab = 24, .slice = 10});
    EXPECT_EQ(run(problem, {.path = Path::tiled, .tile = gpu::all_tiles[1], .slice = 16}),
              run(problem, {.path = Path::tiled, .slice = 16}));
  }
}

/// Three rounds for each slot, so several windows; and pieces of the table that no row reads.
TEST_P(Gpu, SparseTablesWithManySlotsOrRows) {
  const Problem problem({.widths = {22, 40, 1},
                         .embeddings = true,
                         .levels = 3000,
                         .slots = 20,
                         .rows = 400,
                         .batch_size = 300,
                         .members = 2});
  expect_reference(problem, {});
  expect_reference(problem, {.slab = 200, .slice = 130});
}

TEST_P(Gpu, BatchesOfSeveralSlabsOrChunks) {
  expect_reference(Problem(bag(false)), {.path = Path::tiled, .slab = 24});
  expect_reference(Problem(bag(true)), {.slab = 24});
  expect_reference(Problem({.widths = {3, 4, 1}, .rows = 160, .batch_size = 130}),
                   {.path = Path::tiled, .slab = 1});
  adapter_.limits.local_bytes = 32768;
  expect_reference(
      Problem({.widths = {9, 30, 20, 1}, .dropout = 0.2, .rows = 300, .batch_size = 150}),
      {Path::group});
}

TEST_P(Gpu, EmbeddingsOfSeveralPieces) {
  Problem problem({.widths = {2, 66, 1}, .rows = 400, .batch_size = 200});
  Job& job = problem.job;
  Random random(1);
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.uniform(-0.3, 0.3));
    return values;
  };
  job.network = Network(DenseChain{{2, 66, 1}, {{150, true}, {160, false}}, Activation::silu});
  job.bases = {{40, draw(6000)}, {160}};
  job.members[0].start[0].weight = draw(13200);
  for (std::size_t row = 0; row < 400; ++row) {
    problem.data.row(row)[0] = static_cast<float>(row) * 149 / 399;
    problem.data.row(row)[1] = static_cast<float>(row % 160);
  }
  expect_reference(problem, {});
  expect_reference(problem, {.slice = 150});
}

TEST_P(Gpu, MoreScalesThanAGroupHasThreads) {
  expect_reference(Problem({.widths = {140, 4, 1}, .embeddings = true, .members = 2}), {});
}

TEST_P(Gpu, StreamingChangesNoBit) {
  for (const Shape& shape : {tutorial, bag(true)}) {
    const Problem problem(shape);
    const auto backend = open({.block = 4});
    EXPECT_EQ(train(*backend, problem, 30, 11), run(problem, {}, 30));
    EXPECT_GE(backend->counters()->table_uploads, 8);
  }
}

TEST_P(Gpu, ATableThatDoesNotFitIsStreamed) {
  Shape shape = bag(true);
  shape.rows = 60000;
  const Problem problem(shape);
  const Outcome expected = run(problem, {}, 80);
  adapter_.limits.largest_buffer = 1 << 20;
  const auto backend = open();
  EXPECT_EQ(train(*backend, problem, 80), expected);
  EXPECT_GT(backend->counters()->table_uploads, 2);
}

TEST_P(Gpu, CopiesAndFillsInPiecesChangeNoBit) {
  class Wary final : public ForwardingQueue {
   public:
    using ForwardingQueue::ForwardingQueue;

    void write(gpu::Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
      EXPECT_LE(bytes.size(), 4000);
      queue_->write(memory, offset, bytes);
    }
    void read(const gpu::Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
      EXPECT_LE(bytes.size(), 4000);
      queue_->read(memory, offset, bytes);
    }
    void fill(gpu::Memory& memory, Range words, std::uint32_t value) override {
      EXPECT_LE(words.end, 1000);
      queue_->fill(memory, words, value);
    }
  };
  const Problem problem(bag(true));
  const Outcome expected = run(problem, {});
  adapter_.open = [inner = adapter_.open](const Device& device) {
    return std::make_unique<Wary>(inner(device));
  };
  EXPECT_EQ(run(problem, {.transfer = 1000}), expected);
}

/// A CPU commits only the pages that are touched.
TEST_P(Gpu, AFillReachesPastTwoGibibytesOrToTheEndOfTheLargestBuffer) {
  gpu::Session session(adapter_, pool_, {});
  const std::size_t size = std::min(session.free_words(), (std::size_t{1} << 29) + 3);
  const gpu::Array array = session.allocate(size, "the networks");
  std::vector<float> values(8, 1);
  session.write<float>(array, values, size - 8);
  session.fill(array, {size - 6, size - 1}, 0);
  session.finish();
  session.read(array, size - 8, values);
  EXPECT_THAT(values, testing::ElementsAre(1, 1, 0, 0, 0, 0, 0, 1));
}

TEST_P(Gpu, NetworksThatDoNotFitAreRefused) {
  adapter_.limits.largest_buffer = 1 << 14;
  EXPECT_THAT(error_from([&] { run(Problem(bag(false)), {}); }),
              AllOf(HasSubstr(adapter_.device.id + ": the networks would need"),
                    HasSubstr("its largest buffer is 16")));
}

TEST_P(Gpu, TransfersDoNotGrowWithTheSteps) {
  const Problem problem(tutorial);
  for (const Path path : {Path::group, Path::tiled}) {
    const auto count = [&](std::size_t steps) {
      const auto backend = open({path});
      backend->keep(&problem.data);
      train(*backend, problem, steps, steps);
      return backend->counters().value();
    };
    const DeviceCounters few = count(24);
    const DeviceCounters many = count(2400);
    EXPECT_EQ(many.table_uploads, 1);
    EXPECT_EQ(many.uploads, few.uploads);
    EXPECT_EQ(many.downloads, few.downloads);
    EXPECT_LE(many.waits, 2400 / 24);
    if (path == Path::group) {
      EXPECT_LE(many.launches, 10);
    }
  }
}

TEST_P(Gpu, ATableThatIsNotKeptIsReadAfresh) {
  Problem problem(tutorial);
  const auto backend = open();
  const std::vector<Parameters> members = {problem.job.members[0].start};
  const auto predictor = backend->predictor(problem.job.network, members);
  const std::vector<Rows> rows = {Rows(problem.job.members[0].rows).first(1)};
  const Outputs before = predictor->predict(problem.data, rows)[0];
  problem.data.row(rows[0][0])[0] += 5;
  EXPECT_NE(predictor->predict(problem.data, rows)[0], before);
}

TEST_P(Gpu, TheMeanLossIsThatOfTheMembers) {
  const Problem problem(bag(false));
  const std::vector<float> schedule(70, 0.5F);
  std::vector<double> all(210);
  std::vector<double> mean(70);
  const auto backend = open();
  backend->trainer(problem.job, problem.data)->run(schedule, all);
  backend->trainer(problem.job, problem.data)->run_for_mean(schedule, 3, mean);
  for (std::size_t step = 0; step < 70; ++step) all[step] += all[70 + step] + all[140 + step];
  for (double& loss : mean) loss *= 3;
  EXPECT_TRUE(all_close(mean, std::span(all).first(70), 1e-6));
}

TEST_P(Gpu, ProductsAreRightAndTheirTuningIsRemembered) {
  const EmptyCache cache;
  constexpr std::size_t side = 260;
  std::vector<float> a(side * side);
  std::vector<float> b(side * side);
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(i % 7);
    b[i] = static_cast<float>(i % 11);
  }
  std::vector<float> expected(side * side);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < side; ++j)
      expected[i / side * side + j] += a[i] * b[i % side * side + j];
  }
  const auto multiply = [&] {
    const auto backend = open();
    const auto multipliers = backend->multipliers(side);
    std::vector<float> product(side * side);
    multipliers[0]->load(a, b);
    multipliers[0]->multiply(2);
    multipliers[0]->fetch(product);
    EXPECT_EQ(product, expected);
    return cache.files();
  };
  const auto first = multiply();
  EXPECT_FALSE(first.empty());
  EXPECT_EQ(multiply(), first);
}

TEST_P(Gpu, CompiledKernelsAreCachedAndADamagedOneIsMadeAgain) {
  const EmptyCache cache;
  adapter_.device.gpu = true;
  const auto compile = [&] {
    adapter_.open(adapter_.device)->compile(gpu::mean_source());
    return cache.files();
  };
  const auto first = compile();
  ASSERT_EQ(first.size(), 1);
  EXPECT_EQ(compile(), first);
  const std::string path = first.begin()->first;
  const std::uintmax_t cut = std::filesystem::file_size(path) - 9;
  std::filesystem::resize_file(path, cut);
  const std::string damaged = read_file(path);
  compile();
  EXPECT_NE(read_file(path), damaged);
}

TEST_P(Gpu, AKernelThatDoesNotCompileSaysWhy) {
  gpu::Source source = gpu::mean_source();
  source.text += "\nFUNCTION int broken(void) { return nonsense; }\n";
  EXPECT_THAT(error_from([&] { adapter_.open(adapter_.device)->compile(source); }),
              AllOf(HasSubstr("did not compile"), HasSubstr("nonsense")));
}

INSTANTIATE_TEST_SUITE_P(, Gpu, testing::ValuesIn(usable_adapters()),
                         testing::PrintToStringParamName());

TEST(Devices, AForkedChildIsRefusedRatherThanLeftToHang) {
  SPRAT_SKIP_ON_WINDOWS("nothing forks");
  ThreadPool pool(1);
  open_backend("opencl", pool);
  const auto try_again = [&] {
    std::cerr << error_from([&] { open_backend("opencl", pool); });
    std::_Exit(0);
  };
  EXPECT_EXIT(try_again(), testing::ExitedWithCode(0), "was forked");
}

// Without this, a machine with no driver would pass by running nothing.
TEST(Devices, ThereIsOneToTest) {
  EXPECT_FALSE(usable_adapters().empty()) << "Install PoCL (pocl-opencl-icd), or a GPU's driver.";
}

}  // namespace
}  // namespace sprat::test
