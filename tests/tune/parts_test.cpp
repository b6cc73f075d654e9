#include <algorithm>
#include <cmath>
#include <set>

#include "fixture.h"
#include "tune/ensemble/blend.h"
#include "tune/search/space.h"
#include "tune/trials/validation_plan.h"

namespace sprat::test {
namespace {

using Parts = Tuning;

bool overlap(const std::vector<RowIndex>& first, const std::vector<RowIndex>& second) {
  return std::ranges::find_first_of(first, second) != first.end();
}

TEST_F(Parts, TheRowsSetAsideAreInNoTrialsSplit) {
  const training::Prepared prepared = prepared_from(mixed_table(120));
  const tuning::ValidationPlan validation = tuning::plan_validation(prepared, 1);
  const tuning::SearchData& shared = validation.shared;
  EXPECT_EQ(shared.set_aside.size(), 20);
  ASSERT_GT(shared.splits.size(), validation.trial_splits);
  for (std::size_t index = 0; index < shared.splits.size(); ++index) {
    const tuning::MemberRows& split = shared.splits[index];
    const bool refit = index >= validation.trial_splits;
    EXPECT_FALSE(overlap(split.rows, split.held_out));
    EXPECT_EQ(split.rows.size() + split.held_out.size(), refit ? 120 : 100);
    EXPECT_EQ(overlap(split.rows, shared.set_aside) || overlap(split.held_out, shared.set_aside),
              refit);
  }
}

TEST_F(Parts, TheSpaceVariesWhatIsNotGivenAndNothingElse) {
  options = {};
  options.dropout = 0.123;
  options.activation = Activation::tanh;
  const training::Prepared prepared = prepared_from(mixed_table(400));
  const tuning::Space space(prepared, options, 300);
  Random random(0);
  std::set<std::vector<std::size_t>> sizes;
  std::set<std::size_t> waves;
  std::set<double> rates;
  for (int draw = 0; draw < 100; ++draw) {
    const tuning::SearchPoint point = tuning::random_point(random);
    const Recipe recipe = space.recipe(tuning::cross(point, point, random));
    EXPECT_EQ(recipe.dropout, 0.123);
    EXPECT_EQ(recipe.activation, Activation::tanh);
    EXPECT_THAT(recipe.batch_size, testing::AllOf(testing::Ge(1), testing::Le(300)));
    EXPECT_EQ(std::stod(fmt::format("{:.2g}", recipe.lr)), recipe.lr);
    sizes.insert(recipe.hidden);
    waves.insert(recipe.waves);
    rates.insert(recipe.lr);
  }
  EXPECT_GT(sizes.size(), 8);
  EXPECT_GT(waves.size(), 8);
  EXPECT_GT(rates.size(), 20);
}

TEST_F(Parts, ADivergingTrialHarmsNoOtherInItsBatch) {
  options.optimizer = Optimizer::sgd;
  const training::Prepared prepared = prepared_from(generate("x,y", 100, [](Random& random) {
    const double x = random.normal();
    return fmt::format("{},{}", x, 3 * x);
  }));
  const tuning::ValidationPlan validation = tuning::plan_validation(prepared, 1);
  const tuning::TrialSpec sound = {
      tuning::Space(prepared, options, validation.member_rows).recipe({}), 7, {0, 1}};
  tuning::TrialSpec wild = sound;
  wild.recipe.lr = 1e20;
  Context context(options, nullptr);
  const tuning::BatchResult alone =
      tuning::run_batch(validation.shared, {{sound}, 40}, std::nullopt, context);
  const tuning::BatchResult beside =
      tuning::run_batch(validation.shared, {{wild, sound}, 40}, std::nullopt, context);
  EXPECT_TRUE(beside.entries[0].members.empty());
  ASSERT_EQ(alone.entries[0].members.size(), 2);
  EXPECT_EQ(beside.entries[1].members, alone.entries[0].members);
  EXPECT_EQ(beside.entries[1].held_out, alone.entries[0].held_out);
  EXPECT_EQ(beside.entries[1].set_aside, alone.entries[0].set_aside);
}

TEST_F(Parts, ABlendPairsOppositeErrorsAndDropsTheUseless) {
  const training::Prepared prepared = prepared_from(generate("x,y", 600, [](Random& random) {
    return fmt::format("{},{}", random.normal(), random.normal());
  }));
  const tuning::ValidationPlan validation = tuning::plan_validation(prepared, 1);
  const tuning::Scorer scorer = tuning::Scorer::of_set_aside(validation.shared);
  std::vector<tuning::RowPredictions> candidates(3);
  for (const RowIndex row : validation.shared.set_aside) {
    const double truth =
        prepared.target.centre + prepared.target.spread * prepared.data.target(row);
    candidates[0].push_back(truth + 0.1);
    candidates[1].push_back(-truth);
    candidates[2].push_back(truth - 0.1);
  }
  EXPECT_THAT(tuning::blend_weights(candidates, scorer, 8, 0), testing::ElementsAre(0.5, 0, 0.5));
  EXPECT_THAT(tuning::blend_weights(candidates, scorer, 1, 0), testing::ElementsAre(1, 0, 0));
  EXPECT_NEAR(scorer.score(candidates[0]), 0.1, 1e-3);
}

}  // namespace
}  // namespace sprat::test
