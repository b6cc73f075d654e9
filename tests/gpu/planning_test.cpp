// What the planner and the tuner ask of a card, on one whose timings the test decides.
#include <gmock/gmock.h>

#include <set>

#include "backend/gpu/product.h"
#include "backend/gpu/stages.h"
#include "backend/problem.h"
#include "gpu/mock_device.h"
#include "gpu/workload.h"
#include "support/empty_cache.h"

namespace sprat::test {
namespace {

using gpu::all_tiles;

const Shape medium = {.widths = {64, 256, 256, 256, 1}, .rows = 300, .batch_size = 256};
const Shape large_batch = {.widths = {32, 64, 64, 1}, .rows = 9600, .batch_size = 8192};

class Planning : public testing::Test {
 protected:
  /// Leaves one step's launches in `device_`.
  TrainerSetup take_step(const Shape& shape, const TrainerSetup& followed = {}) {
    const Problem problem(shape);
    const auto backend = gpu::make_backend(device_.adapter(), pool_);
    backend->follow(followed);
    const auto trainer = backend->trainer(problem.job, problem.data);
    device_.launches.clear();
    std::vector<double> losses(shape.members);
    trainer->run(std::vector{1.0F}, losses);
    return trainer->setup();
  }

  std::vector<MockDevice::Launch> launches_of(const std::string& kernel) const {
    std::vector<MockDevice::Launch> launches = device_.launches;
    std::erase_if(launches, [&](const auto& launch) { return launch.source.name != kernel; });
    return launches;
  }

  EmptyCache cache_;
  ThreadPool pool_{1};
  MockDevice device_{h100};
};

TEST_F(Planning, ALargeBatchOnANarrowLayerFillsTheCard) {
  EXPECT_EQ(take_step(large_batch).at("slice"), "128");
  ASSERT_EQ(launches_of("update").size(), 1);
  EXPECT_GE(launches_of("update")[0].groups, h100.units);
  EXPECT_EQ(launches_of("reduce").size(), 1);
}

TEST_F(Planning, AnOrdinaryBatchOrAWideLayerIsNotSliced) {
  for (const Shape& shape :
       {medium, Shape{.widths = {1024, 1024, 1}, .rows = 1200, .batch_size = 1024}}) {
    EXPECT_FALSE(take_step(shape).contains("slice"));
    EXPECT_TRUE(launches_of("reduce").empty());
  }
}

TEST_F(Planning, ACheckpointKeepsItsSlicesOrItsLackOfThem) {
  TrainerSetup stored = {{"gpu", h100.name}, {"driver", ""}, {"path", "tiled"}, {"slab", "2048"}};
  EXPECT_EQ(take_step(large_batch, stored), stored);
  EXPECT_EQ(launches_of("update").size(), 4);
  stored["slice"] = "1000";
  EXPECT_EQ(take_step(large_batch, stored), stored);
}

TEST_F(Planning, TheTunerTakesWhatIsQuickestOnTheDeviceAndRemembersIt) {
  take_step(medium);
  const gpu::Tile expected_before = tile_of(launches_of("update").at(0).source);
  const gpu::Tile favourite = expected_before == all_tiles[1] ? all_tiles[2] : all_tiles[1];

  const EmptyCache another_cache;
  device_.seconds = [&](const MockDevice::Launch& launch) {
    const gpu::Tile tile = tile_of(launch.source);
    if (launch.source.name == "update") return tile == favourite ? 1e-6 : 1e-5;
    return static_cast<double>(launch.numbers[1] - launch.numbers[0]) *
           (tile.vector > 1 ? 1e-6 : 2e-6);
  };
  for (const bool remembered : {false, true}) {
    device_.timings = 0;
    take_step(medium);
    EXPECT_EQ(device_.timings == 0, remembered);
    EXPECT_EQ(tile_of(launches_of("update").at(0).source), favourite);
    EXPECT_EQ(tile_of(launches_of("pass").at(1).source).vector, 4);
  }
  take_step(large_batch);
  EXPECT_GT(device_.timings, 0) << "Another shape has its own timings.";
}

TEST_F(Planning, TuningIsBoundedInKernelsAndInTime) {
  take_step(large_batch);
  std::set<std::string> used;
  for (const MockDevice::Launch& launch : device_.launches) used.insert(launch.source.text);
  EXPECT_GT(device_.compiled.size(), used.size());
  EXPECT_LE(device_.compiled.size(), used.size() + 4);

  device_.timings = 0;
  device_.seconds = [](const MockDevice::Launch&) { return 0.05; };
  take_step(medium);
  EXPECT_EQ(device_.timings, 1);
}

TEST_F(Planning, SmallWorkIsNotTimed) {
  take_step({.widths = {32, 64, 64, 1}, .rows = 150, .batch_size = 128});
  EXPECT_EQ(device_.timings, 0);
}

TEST_F(Planning, AProductIsTimedInItsOwnShape) {
  gpu::Session session(device_.adapter(), pool_, {});
  device_.seconds = [&](const MockDevice::Launch& launch) {
    EXPECT_THAT(launch.numbers, testing::ElementsAre(4096, 200, 300, 0));
    return tile_of(launch.source) == all_tiles[1] ? 1e-5 : 2e-5;
  };
  const gpu::TileSpeed speed =
      gpu::quickest_tile(session, {4096, 200, 300}, {all_tiles.begin(), all_tiles.end()});
  EXPECT_EQ(speed.tile, all_tiles[1]);
  EXPECT_NEAR(speed.products_per_second * 1e-5, 4096 * 200 * 300, 1);
}

TEST_F(Planning, WithNoMemoryToTimeItAProductGoesByTheEstimate) {
  gpu::Session session(device_.adapter(), pool_, {});
  const gpu::Array taken = session.allocate(session.free_words() - 1000, "the networks");
  EXPECT_EQ(
      gpu::quickest_tile(session, {4096, 4096, 300}, {all_tiles.begin(), all_tiles.end()}).tile,
      all_tiles.back());
  EXPECT_EQ(device_.timings, 0);
  EXPECT_TRUE(cache_.files().empty());
}

TEST_F(Planning, NoDriverIsAskedToFillGibibytes) {
  gpu::Session session(device_.adapter(), pool_, {});
  const gpu::Array array = session.allocate(std::size_t{5} << 30, "the networks");
  session.fill(array, {1, array.size()}, 7);
  EXPECT_EQ(device_.fills, 0);
  std::uint64_t next = 1;
  for (const MockDevice::Launch& launch : device_.launches) {
    EXPECT_EQ(std::uint64_t{launch.numbers[1]} << 32 | launch.numbers[0], next);
    next += launch.numbers[2];
  }
  EXPECT_EQ(next, array.size());
}

TEST_F(Planning, TheReportCountsEveryProductOfAStep) {
  for (const Shape& shape : {medium, large_batch}) {
    take_step(shape);
    double counted = 0;
    for (const MockDevice::Launch& launch : device_.launches)
      counted += workload_of(launch, device_.plan).operations;
    // Forward, gradient and backward; the first layer has no backward product.
    const double products = 3 * Problem(shape).job.network.products_per_row() -
                            static_cast<double>(shape.widths[0] * shape.widths[1]);
    EXPECT_NEAR(counted / (2 * products * static_cast<double>(shape.batch_size)), 1, 0.02);
  }
}

TEST(Runs, ARunTakesThePlaceOfWhatItOverlaps) {
  const auto [a, b, c, d] = all_tiles;
  const gpu::Runs runs = {{a, {0, 3}}, {b, {3, 4}}, {c, {4, 6}}};
  EXPECT_EQ(with_run(runs, {d, {1, 2}}),
            (gpu::Runs{{a, {0, 1}}, {d, {1, 2}}, {a, {2, 3}}, {b, {3, 4}}, {c, {4, 6}}}));
  EXPECT_EQ(with_run(runs, {d, {2, 5}}), (gpu::Runs{{a, {0, 2}}, {d, {2, 5}}, {c, {5, 6}}}));
  EXPECT_EQ(with_run(runs, {d, {0, 6}}), (gpu::Runs{{d, {0, 6}}}));
}

}  // namespace
}  // namespace sprat::test
