#include "backend/sampling.h"

#include <numeric>

#include "support/property.h"

namespace sprat::test {
namespace {

std::vector<RowIndex> images(std::size_t size, std::uint64_t seed) {
  std::vector<RowIndex> result(size);
  std::vector<RowIndex> labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  Permutation(size, seed).fill({0, size}, labels.data(), result.data());
  return result;
}

TEST(Permutation, HitsEveryRowOnce) {
  check_property(200, [](std::uint64_t seed) {
    const auto size = *rc::gen::inRange<std::size_t>(1, 5000);
    std::vector<RowIndex> expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    std::vector<RowIndex> actual = images(size, seed);
    std::ranges::sort(actual);
    RC_ASSERT(actual == expected);
  });
}

TEST(Permutation, BatchesOfASortedTableAreAsMixedAsRandomOnes) {
  // The count of rows from the first half, in a batch of 32, is hypergeometric.
  constexpr std::size_t size = 768;
  double squares = 0;
  double batches = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<RowIndex> rows = images(size, seed);
    for (auto batch = rows.begin(); batch != rows.end(); batch += 32, ++batches) {
      const auto count =
          std::count_if(batch, batch + 32, [](RowIndex row) { return row < size / 2; });
      squares += std::pow(static_cast<double>(count) - 16, 2);
    }
  }
  EXPECT_NEAR(squares / batches, 8.0 * (size - 32) / (size - 1), 0.6);
}

TEST(BatchCursor, KeepsTheShortBatchAndReshufflesEachEpoch) {
  const Job job = {.batch_size = 4};
  const Member member = {.rows = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19}};
  BatchCursor cursor(job, member);
  std::array<std::vector<RowIndex>, 2> epochs;
  for (std::vector<RowIndex>& epoch : epochs) {
    for (const std::size_t size : {4, 4, 2}) {
      ASSERT_EQ(cursor.size(), size);
      epoch.resize(epoch.size() + size);
      cursor.fill({0, size}, &epoch[epoch.size() - size]);
      cursor.advance();
    }
    EXPECT_TRUE(std::ranges::is_permutation(epoch, member.rows));
  }
  EXPECT_NE(epochs[0], epochs[1]);
}

TEST(DropoutMask, DropsItsShareIndependently) {
  const Member member = {.seed = 5, .dropout = 0.3};
  const DropoutMask mask(member.layer_seed(0, 0), member.dropout);
  const DropoutMask next_step(member.layer_seed(1, 0), member.dropout);
  constexpr std::size_t count = 100000;
  double dropped = 0;
  double with_neighbour = 0;
  double in_both_steps = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (!mask.drops(index)) continue;
    dropped += 1.0 / count;
    with_neighbour += mask.drops(index + 1) ? 1.0 / count : 0;
    in_both_steps += next_step.drops(index) ? 1.0 / count : 0;
  }
  EXPECT_NEAR(dropped, 0.3, 0.005);
  EXPECT_NEAR(with_neighbour, 0.09, 0.005);
  EXPECT_NEAR(in_both_steps, 0.09, 0.005);
}

}  // namespace
}  // namespace sprat::test
