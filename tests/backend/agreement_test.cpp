// The suite that every tuned back end must pass against the reference.
#include <limits>

#include "backend/problem.h"
#include "model/two_targets.h"
#include "sprat/names.h"
#include "support/backends.h"
#include "support/compare.h"
#include "support/property.h"

namespace sprat::test {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

std::size_t between(std::size_t low, std::size_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

/// On, just under and just over every vector, chunk and panel length.
std::size_t awkward_size() {
  return *rc::gen::element<std::size_t>(1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 49, 63,
                                        64, 65);
}

template <typename Enum>
Enum any_of() {
  return static_cast<Enum>(between(0, names_of<Enum>.size() - 1));
}

Shape random_shape(bool takes_embeddings) {
  Shape shape;
  for (std::size_t layer = between(1, 4); layer > 0; --layer)
    shape.widths.push_back(awkward_size());
  shape.embeddings = takes_embeddings && shape.widths.size() > 1 && between(0, 2) == 0;
  if (shape.embeddings) shape.widths[0] = between(1, 6);
  if (shape.embeddings && between(0, 1) == 0) shape.levels = awkward_size();
  if (shape.embeddings) shape.slots = between(0, shape.widths[0] - 1);
  shape.objective = all_objectives()[between(0, all_objectives().size() - 1)];
  shape.widths.push_back(outputs_for(*shape.objective, awkward_size() + 1));
  shape.activation = any_of<Activation>();
  shape.optimizer = any_of<Optimizer>();
  shape.dropout = between(0, 2) == 0 ? 0.25 : 0;
  shape.batch_size = awkward_size();
  shape.rows = between(1, 2 * shape.batch_size + 3);
  shape.members = between(1, 2);
  shape.seed = between(0, 1 << 30);
  return shape;
}

class Agreement : public testing::TestWithParam<BackendChoice> {
 protected:
  Outcome run(const Problem& problem, std::size_t steps, std::size_t threads = 1,
              std::size_t stride = 1000) const {
    if (threads == 1) return train(*backend_, problem, steps, stride);
    ThreadPool pool(threads);
    return train(*GetParam().make(pool), problem, steps, stride);
  }

  testing::AssertionResult matches_reference(const Problem& problem, std::size_t steps) const {
    const Outcome expected = train(*make_reference_backend(), problem, steps);
    const Outcome actual = run(problem, steps);
    auto result = all_close(actual.losses, expected.losses, 1e-5) << " (losses)";
    if (result) result = all_close(actual.parameters, expected.parameters, 1e-5) << " (parameters)";
    if (result) result = all_close(actual.held_out, expected.held_out, 1e-5) << " (predictions)";
    return result;
  }

  ThreadPool pool_{1};
  std::unique_ptr<Backend> backend_ = GetParam().make(pool_);
};

TEST_P(Agreement, RandomShapes) {
  check_property(SPRAT_RANDOM_SHAPES / (GetParam().compiles ? 10 : 1), [this] {
    const auto result = matches_reference(Problem(random_shape(GetParam().takes_embeddings)), 4);
    if (!result) RC_FAIL(result.message());
  });
}

TEST_P(Agreement, EveryObjective) {
  for (const ObjectivePtr& objective : all_objectives()) {
    for (const bool embeddings : {false, GetParam().takes_embeddings}) {
      const Problem problem({.widths = {3, 5, outputs_for(*objective)},
                             .objective = objective,
                             .embeddings = embeddings});
      EXPECT_TRUE(matches_reference(problem, 3)) << objective->name();
    }
  }
}

TEST_P(Agreement, AnObjectiveWithTwoTargetsAndNoVectorForm) {
  if (backend_->device() != "cpu") GTEST_SKIP() << "A GPU needs a form in loss.cl.";
  EXPECT_TRUE(matches_reference(
      Problem({.widths = {3, 5, 1}, .objective = std::make_shared<TwoTargets>()}), 3));
}

TEST_P(Agreement, BatchesOfSeveralSlabs) {
  for (const bool embeddings : {false, GetParam().takes_embeddings}) {
    EXPECT_TRUE(matches_reference(Problem({.widths = {3, 9, 5, 3},
                                           .objective = make_objective("softmax"),
                                           .embeddings = embeddings,
                                           .dropout = 0.1,
                                           .rows = 2000,
                                           .batch_size = 1100}),
                                  3));
  }
}

TEST_P(Agreement, ACategoryOfFarMoreLevelsThanABatchReads) {
  for (const Optimizer optimizer : {Optimizer::sgd, Optimizer::adam, Optimizer::adamw}) {
    const Problem problem({.widths = {2, 5, 1},
                           .optimizer = optimizer,
                           .embeddings = GetParam().takes_embeddings,
                           .levels = 75,
                           .rows = 100,
                           .batch_size = 4});
    EXPECT_TRUE(matches_reference(problem, GetParam().compiles ? 6 : 100));
  }
}

TEST_P(Agreement, TextsOfManySlotsInBatchesOfSeveralSlabs) {
  for (const std::size_t width : {9, 131}) {
    EXPECT_TRUE(matches_reference(Problem({.widths = {22, width, 5, 1},
                                           .embeddings = GetParam().takes_embeddings,
                                           .levels = 300,
                                           .slots = 20,
                                           .rows = 1500,
                                           .batch_size = 1100}),
                                  3));
  }
}

TEST_P(Agreement, ARowOfASparseTableThatIsNotReadStaysAsItIs) {
  if (!GetParam().takes_embeddings) return;
  const Problem problem({.widths = {1, 4, 1}, .embeddings = true, .levels = 100, .rows = 10});
  const std::vector<float>& start = problem.job.members[0].start[0].weight;
  const Outcome outcome = run(problem, 5);
  std::size_t moved = 0;
  for (std::size_t at = 0; at < start.size(); ++at)
    moved += outcome.parameters[at] != start[at] ? 1 : 0;
  EXPECT_GT(moved, 0);
  EXPECT_LE(moved, 10 * 4);
}

TEST_P(Agreement, LayersOfSeveralPanels) {
  for (const bool embeddings : {false, GetParam().takes_embeddings}) {
    EXPECT_TRUE(matches_reference(Problem({.widths = {5, 270, 131, 70},
                                           .objective = make_objective("softmax"),
                                           .embeddings = embeddings,
                                           .rows = 90,
                                           .batch_size = 70}),
                                  2));
  }
}

TEST_P(Agreement, ReluLayersFromNearlyDeadToNearlyLinear) {
  for (const float bias : {-0.3F, 0.0F, 1.0F}) {
    Problem problem({.widths = {5, 150, 125, 64, 2},
                     .activation = Activation::relu,
                     .objective = make_objective("softmax"),
                     .dropout = bias == 0 ? 0.2 : 0,
                     .rows = 100,
                     .batch_size = 70});
    for (LayerParameters& layer : problem.job.members[0].start) std::ranges::fill(layer.bias, bias);
    EXPECT_TRUE(matches_reference(problem, 3)) << bias;
  }
}

TEST_P(Agreement, WideReluLayersBeforeASingleOutput) {
  const std::vector<Shape> shapes = {
      {.widths = {33, 47, 1}, .rows = 700, .batch_size = 530},
      {.widths = {140, 270, 81, 1}, .dropout = 0.2, .rows = 70, .batch_size = 49},
      {.widths = {3, 290, 260, 1},
       .embeddings = GetParam().takes_embeddings,
       .rows = 70,
       .batch_size = 48}};
  for (Shape shape : shapes) {
    shape.activation = Activation::relu;
    EXPECT_TRUE(matches_reference(Problem(shape), 3)) << shape.widths[1];
  }
}

TEST_P(Agreement, AveragesAndTheirSnapshots) {
  const Problem problem(
      {.widths = {5, 9, 1}, .embeddings = GetParam().takes_embeddings, .members = 2});
  const Outcome expected = validate(*make_reference_backend(), problem);
  const Outcome actual = validate(*backend_, problem);
  EXPECT_TRUE(all_close(actual.parameters, expected.parameters, 1e-5));
  EXPECT_TRUE(all_close(actual.held_out, expected.held_out, 1e-5));
}

TEST_P(Agreement, ActivationsOverTheirWholeRange) {
  for (std::size_t kind = 0; kind < names_of<Activation>.size(); ++kind) {
    const Network network(DenseChain{{1, 1, 1}, {}, static_cast<Activation>(kind)});
    const std::vector<Parameters> members = {{{{1}, {0}}, {{1}, {0}}}};
    Dataset data(801, 1);
    std::vector<RowIndex> rows(data.rows());
    std::iota(rows.begin(), rows.end(), 0);
    for (const RowIndex row : rows)
      data.row(row)[0] = std::sinh((static_cast<float>(row) - 400) / 20) / 100;
    EXPECT_TRUE(all_close(
        backend_->predictor(network, members)->predict(data, {rows})[0],
        make_reference_backend()->predictor(network, members)->predict(data, {rows})[0], 5e-7))
        << name_of(network.chain().activation);
  }
}

TEST_P(Agreement, ConfidentLogitsGiveFiniteLosses) {
  for (const ObjectivePtr& objective : all_objectives()) {
    if (!objective->traits().has_logits) continue;
    Problem problem({.widths = {2, outputs_for(*objective)}, .objective = objective});
    for (float& weight : problem.job.members[0].start[0].weight) weight *= 1000;
    EXPECT_TRUE(all_close(run(problem, 2).losses,
                          train(*make_reference_backend(), problem, 2).losses, 1e-5));
  }
}

TEST_P(Agreement, AdamsFirstStepIsNeverMoreThanItsRate) {
  // The squares of the gradients go from 0 to beyond float32.
  for (const float scale : {0.0F, 1e-20F, 1.0F, 1e9F, 1e10F, 1e11F, 1e13F}) {
    Problem problem({.widths = {3, 1}, .objective = make_objective("squared")});
    problem.job.rule = {Optimizer::adam};
    problem.job.members[0].rates = {{{0.01, 0}, {0.01, 0}}};
    for (std::size_t row = 0; row < problem.data.rows(); ++row) {
      for (float& input : std::span(problem.data.row(row), 3)) input *= scale;
    }
    const std::vector<float> start = flatten(problem.job.members[0].start);
    const std::vector<float> moved = run(problem, 1).parameters;
    for (std::size_t at = 0; at < start.size(); ++at)
      EXPECT_LE(std::abs(moved[at] - start[at]), 0.010001) << scale;
  }
}

TEST_P(Agreement, ThreadCountChangesNoBit) {
  for (const std::size_t members : {1, 3}) {
    const Problem problem({.widths = {4, 100, 70, 3},
                           .activation = members > 1 ? Activation::silu : Activation::relu,
                           .objective = make_objective("softmax"),
                           .embeddings = GetParam().takes_embeddings && members > 1,
                           .levels = 500,
                           .dropout = 0.2,
                           .rows = 330,
                           .batch_size = 200,
                           .members = members});
    const Outcome expected = run(problem, 3);
    for (const std::size_t threads : {2, 3, 7})
      EXPECT_EQ(run(problem, 3, threads), expected) << threads;
  }
}

TEST_P(Agreement, ThreadCountChangesNoBitWhereZerosAreSkipped) {
  if (backend_->device() != "cpu" || !GetParam().takes_embeddings) return;
  // A third of the units are off, so some threads' shares count as sparse and others' do not.
  Problem problem({.widths = {130, 200, 270, 150, 1},
                   .activation = Activation::relu,
                   .rows = 700,
                   .batch_size = 550});
  for (LayerParameters& layer : problem.job.members[0].start) std::ranges::fill(layer.bias, 0.12F);
  for (const Precision precision : {Precision::float32, Precision::bf16}) {
    problem.job.precision = precision;
    const Outcome expected = run(problem, 3);
    for (const std::size_t threads : {2, 3, 5})
      EXPECT_EQ(run(problem, 3, threads), expected) << threads;
  }
}

TEST_P(Agreement, StepsToACallChangeNoBit) {
  const Problem problem({.widths = {4, 6, 1}, .dropout = 0.2, .members = 2});
  EXPECT_EQ(run(problem, 11, 1, 3), run(problem, 11));
}

TEST_P(Agreement, NotANumberReachesTheLoss) {
  for (std::size_t kind = 0; kind < names_of<Activation>.size(); ++kind) {
    for (const ObjectivePtr& objective : all_objectives()) {
      Problem problem({.widths = {3, 5, outputs_for(*objective)},
                       .activation = static_cast<Activation>(kind),
                       .objective = objective});
      problem.job.members[0].start[0].weight[2] = not_a_number;
      EXPECT_TRUE(std::isnan(run(problem, 1).losses[0])) << names_of<Activation>[kind];
    }
  }
}

TEST_P(Agreement, ADivergedMemberHarmsNoOther) {
  Problem problem({.widths = {3, 5, 1}, .rows = 25, .members = 2});
  const std::vector<double> healthy = run(problem, 6, 1, 1).losses;
  problem.job.members[0].start[0].weight[2] = not_a_number;
  const std::vector<double> losses = run(problem, 6, 1, 1).losses;
  EXPECT_TRUE(std::equal(losses.begin() + 6, losses.end(), healthy.begin() + 6));
}

TEST_P(Agreement, TheCallersDenormalsSurvive) {
  run(Problem({.widths = {3, 5, 1}}), 2);
  volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 4, 0);
}

INSTANTIATE_TEST_SUITE_P(, Agreement, testing::ValuesIn(tuned_backends()),
                         testing::PrintToStringParamName());

TEST(AllClose, FailsOnNotANumber) {
  const std::vector<float> number = {1};
  const std::vector<float> nan = {not_a_number};
  EXPECT_TRUE(all_close(number, number, 0));
  EXPECT_FALSE(all_close(nan, number, 1e9));
  EXPECT_FALSE(all_close(number, nan, 1e9));
  EXPECT_FALSE(all_close(nan, nan, 1e9));
}

TEST(CpuThreads, GoToMembersFirstAndLeaveATinyJobAlone) {
  ThreadPool pool(4);
  const auto backend = cpu::make_backend(pool);
  const auto threads = [&](const Shape& shape) {
    const Problem problem(shape);
    return backend->trainer(problem.job, problem.data)->threads();
  };
  EXPECT_EQ(threads({.widths = {8, 6, 4, 1}, .batch_size = 32}), 1);
  EXPECT_EQ(threads({.widths = {8, 6, 4, 1}, .batch_size = 32, .members = 3}), 3);
  EXPECT_EQ(threads({.widths = {64, 256, 1}, .rows = 300, .batch_size = 256}), 4);
}

}  // namespace
}  // namespace sprat::test
