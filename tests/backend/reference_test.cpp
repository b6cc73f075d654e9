// PyTorch's trajectories check the reference's dense networks. These check what they cannot reach.
#include "backend/problem.h"
#include "support/compare.h"

namespace sprat::test {
namespace {

TEST(Reference, EmbeddingsInterpolateAndSum) {
  const Network network(DenseChain{{2, 1, 1}, {{3, true}, {2, false}}, Activation::identity});
  const std::vector<Parameters> members = {{{{1, 2, 10, 100, 200}, {0.5}}, {{1}, {0}}}};
  Dataset data(2, 2);
  data.row(0)[0] = 1.25;
  data.row(1)[0] = 2;
  data.row(1)[1] = 1;
  const std::vector<RowIndex> rows = {0, 1};
  EXPECT_EQ(make_reference_backend()->predictor(network, members)->predict(data, {rows})[0],
            (Outputs{104.5, 210.5}));
}

/// One step of plain SGD lowers the loss by rate × |gradient|². That holds only if the gradient is
/// the loss's own, and it is checked for the coefficients and the scales separately.
TEST(Reference, EmbeddingGradientsAreThoseOfTheLoss) {
  Problem problem({.widths = {1, 4, 1},
                   .optimizer = Optimizer::sgd,
                   .embeddings = true,
                   .batch_size = 40,
                   .seed = 3});
  Job& job = problem.job;
  Member& member = job.members[0];
  job.rule.momentum = 0;
  member.rates.assign(2, {});
  member.start_scales.clear();
  constexpr double rate = 1e-2;
  const auto backend = make_reference_backend();
  const auto loss_with = [&](const std::vector<float>& coefficients) {
    const std::vector<float> kept = std::exchange(member.start[0].weight, coefficients);
    const double loss = train(*backend, problem, 1).losses[0];
    member.start[0].weight = kept;
    return loss;
  };

  const std::vector<float> start = member.start[0].weight;
  double coefficient_norm = 0;
  double scale_slope = 0;
  for (std::size_t i = 0; i < start.size(); ++i) {
    std::vector<float> up = start;
    std::vector<float> down = start;
    up[i] += 1e-3F;
    down[i] -= 1e-3F;
    const double slope = (loss_with(up) - loss_with(down)) / (up[i] - down[i]);
    coefficient_norm += slope * slope;
    scale_slope += slope * start[i];
  }

  const auto gain = [&] {
    const std::vector<double> losses = train(*backend, problem, 2).losses;
    return (losses[0] - losses[1]) / rate;
  };
  member.scale_rate = {rate};
  EXPECT_NEAR(gain() / (scale_slope * scale_slope), 1, 0.01);
  member.scale_rate = {};
  member.rates[0].weight = {rate};
  EXPECT_NEAR(gain() / coefficient_norm, 1, 0.01);
}

/// With plain SGD at a rate of 1 on all rows, a step moves each variable by its gradient.
TEST(Reference, GradientsThroughDropoutMatchFiniteDifferences) {
  for (const bool embeddings : {false, true}) {
    Problem problem({.widths = {2, 4, 5, 3},
                     .objective = make_objective("softmax"),
                     .optimizer = Optimizer::sgd,
                     .embeddings = embeddings,
                     .dropout = 0.25,
                     .batch_size = 40,
                     .seed = 7});
    Member& member = problem.job.members[0];
    member.scale_rate = {1};
    member.rates.assign(member.start.size(), {{1}, {1}});
    const auto backend = make_reference_backend();
    const auto trainer = backend->trainer(problem.job, problem.data);
    const MemberState start = trainer->state(0);
    ASSERT_EQ(start.values.size(), variable_count(problem.job));
    const auto loss_with = [&](std::size_t variable, double shift) {
      MemberState state = start;
      state.unrounded[variable] += shift;
      trainer->restore(0, {&state, 1});
      double loss = 0;
      trainer->run(std::vector{1.0F}, {&loss, 1});
      return loss;
    };

    loss_with(0, 0);
    const MemberState moved = trainer->state(0);
    EXPECT_NE(moved.values[0], start.values[0]);
    for (std::size_t i = 0; i < start.values.size(); ++i) {
      const double slope = (loss_with(i, 1e-5) - loss_with(i, -1e-5)) / 2e-5;
      EXPECT_NEAR(start.unrounded[i] - moved.unrounded[i], slope, 1e-8) << i;
    }
  }
}

TEST(Reference, DropoutKeepsTheMeanActivation) {
  // 400 units of 1, averaged: without the survivors' gain the output would be 0.5 and the loss
  // 0.25.
  Problem problem({.widths = {1, 400, 1},
                   .activation = Activation::relu,
                   .objective = make_objective("squared"),
                   .dropout = 0.5});
  problem.job.members[0].start = {{std::vector<float>(400), std::vector<float>(400, 1)},
                                  {std::vector<float>(400, 1.0F / 400), {0}}};
  for (std::size_t row = 0; row < problem.data.rows(); ++row)
    problem.data.target(row) = problem.data.weight(row) = 1;
  const double loss = train(*make_reference_backend(), problem, 1).losses[0];
  EXPECT_GT(loss, 0.0005);
  EXPECT_LT(loss, 0.01);
}

}  // namespace
}  // namespace sprat::test
