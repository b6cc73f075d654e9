// What every split promises, on seeded tables. tests/python/test_validation.py compares the splits
// with scikit-learn's.
#include "train/splits.h"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "support/scratch.h"

namespace sprat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Sample {
  /// No groups or no times where their count is 0.
  Sample(std::size_t rows, std::size_t groups, std::size_t times, std::uint64_t seed = 0)
      : data(rows, 0), keys{"g", "t"} {
    Random random(seed);
    for (std::size_t row = 0; row < rows; ++row) {
      data.target(row) = random.uniform() < 0.3 ? 1 : 0;
      // Squaring makes some groups and times far commoner than others.
      const auto draw = [&](std::size_t count) {
        const double skewed = std::pow(random.uniform(), 2) * static_cast<double>(count);
        return static_cast<std::uint32_t>(row < count ? row : static_cast<std::size_t>(skewed));
      };
      if (groups > 0) keys.groups.push_back(draw(groups));
      if (times > 0) keys.times.push_back(-0.5 * draw(times));
    }
  }

  training::Population population() const { return {name, data, Task::classification, keys}; }

  void expect_sound(const training::Split& split) const {
    ASSERT_FALSE(split.train.empty() || split.scored.empty());
    EXPECT_TRUE(std::ranges::is_sorted(split.train) && std::ranges::is_sorted(split.scored));
    for (const RowIndex row : split.scored)
      ASSERT_FALSE(std::ranges::binary_search(split.train, row));
    const training::RowKeys train = keys.of(split.train);
    const training::RowKeys scored = keys.of(split.scored);
    const std::set<std::uint32_t> trained(train.groups.begin(), train.groups.end());
    for (const std::uint32_t group : scored.groups) ASSERT_FALSE(trained.contains(group));
    if (!keys.times.empty()) {
      EXPECT_LT(std::ranges::max(train.times), std::ranges::min(scored.times));
    }
  }

  std::string name = "t.csv";
  Dataset data;
  training::RowKeys keys;
};

TEST(Splits, NoGroupOrTimeIsOnBothSidesAndNoRowIsScoredTwice) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t count = 2 + random.below(5);
    const bool both = seed % 4 == 3;
    const std::size_t groups = seed % 2 == 1 ? (both ? 60 : count) + random.below(20) : 0;
    const std::size_t times = seed % 4 >= 2 ? (both ? 60 : count + 1) + random.below(20) : 0;
    const Sample sample((both ? 900 : 40) + random.below(200), groups, times, seed);
    const training::Folds folds(sample.population(), count, seed);
    std::vector<int> scored(sample.data.rows());
    for (std::size_t fold = 0; fold < count; ++fold) {
      sample.expect_sound(folds[fold]);
      for (const RowIndex row : folds[fold].scored) ++scored[row];
    }
    EXPECT_EQ(std::ranges::max(scored), 1);
    EXPECT_EQ(std::ranges::min(scored), times > 0 ? 0 : 1);
    for (const Member& member :
         training::keyed_members(sample.population(), 1 + random.below(14), 10, seed)) {
      if (!member.held_out.empty()) sample.expect_sound({member.rows, member.held_out});
    }
  }
}

TEST(Splits, ACutMovesToTheNearestChangeOfTime) {
  Sample sample(9, 0, 0);
  sample.keys.times = {9, 1, 1, 2, 2, 2, 2, 7, 8};
  const training::Folds folds(sample.population(), 2, 0);
  EXPECT_THAT(folds[0].train, ElementsAre(1, 2));
  EXPECT_THAT(folds[0].scored, ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(folds[1].scored, ElementsAre(0, 7, 8));
}

TEST(Splits, GroupsOfARareClassAreSpreadOverTheFolds) {
  Sample sample(200, 0, 0);
  for (std::uint32_t row = 0; row < 200; ++row) {
    sample.keys.groups.push_back(row / 5);
    sample.data.target(row) = row < 20 ? 1 : 0;
  }
  const training::Folds folds(sample.population(), 4, 3);
  for (std::size_t fold = 0; fold < 4; ++fold) {
    EXPECT_EQ(folds[fold].scored.size(), 50);
    EXPECT_EQ(std::ranges::count_if(folds[fold].scored, [](RowIndex row) { return row < 20; }), 5);
  }
}

TEST(Splits, HalfOfATimedBagValidatesAndHalfLearnsFromTheLatestRowsToo) {
  Sample sample(80, 0, 0);
  for (int row = 0; row < 80; ++row) sample.keys.times.push_back(row);
  const std::vector<Member> members = training::keyed_members(sample.population(), 8, 8, 0);
  for (std::size_t index = 0; index < 8; ++index) {
    EXPECT_EQ(members[index].rows.size(), index < 4 ? 70 : 80);
    EXPECT_EQ(members[index].held_out.size(), index < 4 ? 10 : 0);
  }
  sample.keys.times.assign(80, 1);
  for (const Member& member : training::keyed_members(sample.population(), 8, 8, 0))
    EXPECT_EQ(member.held_out.size(), 10);
}

TEST(Splits, ASubsetIsSplitWithinItself) {
  const Sample sample(100, 12, 0);
  std::vector<RowIndex> among(50);
  std::iota(among.begin(), among.end(), 50);
  std::vector<RowIndex> scored;
  for (const training::Split& split : training::split_rows(sample.population(), among, 3, 0)) {
    sample.expect_sound(split);
    EXPECT_EQ(split.train.size() + split.scored.size(), 50);
    scored.insert(scored.end(), split.scored.begin(), split.scored.end());
  }
  std::ranges::sort(scored);
  EXPECT_EQ(scored, among);
}

TEST(Splits, TooLittleToSplitIsRefusedWithWhatWouldWork) {
  const auto refusal = [](const Sample& sample, std::size_t count) {
    return error_from([&] { static_cast<void>(training::Folds(sample.population(), count, 0)); });
  };
  EXPECT_THAT(refusal({4, 0, 0}, 5), HasSubstr("--cv 5 needs at least 5 rows, but it has 4."));
  EXPECT_THAT(refusal({50, 3, 0}, 5), HasSubstr("5 groups, but column \"g\" has 3."));
  EXPECT_THAT(refusal({50, 3, 0}, 5), HasSubstr("Use --cv 3 or fewer."));
  EXPECT_THAT(refusal({50, 0, 5}, 5), HasSubstr("Use --cv 4 or fewer."));
  EXPECT_THAT(refusal({50, 0, 2}, 2), testing::Not(HasSubstr("Use --cv")));
  EXPECT_THAT(error_from([] { training::keyed_members(Sample(50, 1, 0).population(), 8, 8, 0); }),
              HasSubstr("one group in column \"g\""));

  Sample entangled(6, 0, 0);
  entangled.keys.groups = {0, 0, 0, 0, 0, 1};
  entangled.keys.times = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(refusal(entangled, 2), HasSubstr("last too long"));
}

}  // namespace
}  // namespace sprat::test
