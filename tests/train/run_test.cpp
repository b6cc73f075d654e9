// A run's accounting, its limits and its failures.
#include <numeric>

#include "store/safetensors/safetensors.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

class Plain : public Training {
 protected:
  Plain() { options.plain = true; }

  static std::string line_table() {
    return generate("x,z,y", 100, [](Random& random) {
      const double x = random.normal();
      return fmt::format("{:.3f},{:.3f},{:.3f}", x, random.normal(), 3 * x + random.normal());
    });
  }
};

TEST_F(Plain, HasTheTextbooksDefaults) {
  const TrainResult result = train_on(line_table());
  EXPECT_THAT(result.model.summary().widths, ElementsAre(2, 64, 64, 1));
  EXPECT_THAT(recorder.notes,
              HasSubstr("400 in 100 epochs: batches of 32, adam at 0.001, constant"));
  EXPECT_EQ(result.report.steps, 400);
  EXPECT_EQ(result.report.members, 1);
  EXPECT_EQ(result.report.threads, 1);
  ASSERT_EQ(recorder.losses.size(), 400);
  EXPECT_DOUBLE_EQ(result.report.final_loss,
                   std::accumulate(recorder.losses.end() - 4, recorder.losses.end(), 0.0) / 4);
  EXPECT_FALSE(result.report.validation);
  EXPECT_THAT(result.report.warnings, IsEmpty());
}

TEST_F(Plain, WarnsWhenItLearnedNothing) {
  options.lr = 1e-9;
  options.epochs = 2;
  EXPECT_THAT(warned(train_on(line_table()).report.warnings, "no_better_than_baseline"),
              AllOf(HasSubstr("predicting the mean"), HasSubstr("--lr")));
}

TEST_F(Plain, DivergenceSuggestsALowerRate) {
  options.optimizer = Optimizer::sgd;
  options.lr = 50;
  EXPECT_THAT(refusal(line_table()),
              AllOf(HasSubstr("training diverged"), HasSubstr("at epoch"), HasSubstr("--lr 0.01")));
}

TEST_F(Plain, TheStepsBeforeADivergenceAreReported) {
  options.optimizer = Optimizer::sgd;
  options.lr = 50;
  refusal(line_table());
  EXPECT_THAT(recorder.losses,
              AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::Lt(INFINITY))));
}

TEST_F(Plain, ALossThatExplodesButStaysFiniteIsDivergenceToo) {
  options.optimizer = Optimizer::sgd;
  options.hidden.emplace();
  options.lr = 1.5;
  options.epochs = 3;
  EXPECT_THAT(refusal(line_table()), HasSubstr("training diverged: the loss went from"));
}

TEST_F(Plain, SaysWhatItFilledAndWhatItRounded) {
  be_brief();
  const auto warnings =
      train_on("a,b,y\n1,16777217.5,0\n,16777218.5,1\n5,16777217.5,1\n").report.warnings;
  EXPECT_THAT(warned(warnings, "missing_values_filled"),
              AllOf(HasSubstr("train.csv line 3"), HasSubstr("mean, 3,")));
  EXPECT_THAT(warned(warnings, "precision_lost"), HasSubstr("\"b\""));
  EXPECT_THAT(refusal("a,y\n1,0\n1e300,1\n"),
              AllOf(HasSubstr("line 3"), HasSubstr("too large for float32")));
}

TEST_F(Plain, ALargeTableGivesTheSameModelAndWarningsOnAnyThreads) {
  be_brief();
  std::size_t row = 0;
  const std::string text = generate("a,kind,b,c,y", 30'000, [&](Random& random) {
    ++row;
    return fmt::format("{},k{},{},{},{}", row == 29'000 ? "" : "1.5", random.below(3),
                       row == 7 ? "" : "2.5", row == 500 ? "" : "3.5", random.below(2));
  });
  std::vector<std::vector<double>> losses;
  for (const std::size_t threads : {1, 4}) {
    options.threads = threads;
    recorder = {};
    const std::string filled = warned(train_on(text).report.warnings, "missing_values_filled");
    EXPECT_THAT(filled, HasSubstr("line 29001: column \"a\""));
    EXPECT_LT(filled.find("mean, 1.5,"), filled.find("mean, 2.5,"));
    EXPECT_LT(filled.find("mean, 2.5,"), filled.find("mean, 3.5,"));
    EXPECT_THAT(filled, HasSubstr("mean, 3.5,"));
    losses.push_back(recorder.losses);
  }
  EXPECT_THAT(losses[0], AllOf(Not(IsEmpty()), testing::Eq(losses[1])));
}

TEST_F(Plain, CategoriesAreOneHotInSortedOrder) {
  store::TensorFile start;
  store::put_layer(start, "0", {{1, 10, 100, 1000}, {0}});
  options.init = scratch.write("start", store::serialize_safetensors(start));
  options.task = Task::regression;
  options.lr = 1e-20;
  const Model model =
      train_on("c,x,y\nq,0,10\np,1,1001\nr,2,2100\nq,3,3010\np,0,1\nr,0,100\n").model;
  EXPECT_THAT(predict(model, "c,x\np,0\nr,2\nnew,1\n").values, ElementsAre(1, 2100, 1000));
}

TEST_F(Plain, InitMustFitTheNetwork) {
  store::TensorFile start;
  store::put_layer(start, "0", {std::vector<float>(6), {0, 0}});
  store::put_layer(start, "2", {{0, 0}, {0}});
  options.init = scratch.write("start", store::serialize_safetensors(start));
  EXPECT_THAT(refusal(line_table()),
              HasSubstr("its layers are 3-2-1, but this table and these flags need 2-2-1"));
  start.tensors["1.running_mean"] = {{2}, {0, 0}};
  options.init = scratch.write("start", store::serialize_safetensors(start));
  EXPECT_THAT(refusal(line_table()), HasSubstr("\"1.running_mean\" is not part of a linear layer"));
}

TEST_F(Plain, BalancedWeightsEvenOutTheClasses) {
  options.balance_classes = true;
  options.hidden.emplace();
  options.batch_size = 1000;
  options.lr = 0.05;
  options.epochs = 300;
  const Model model = train_on("x,y\n1,a\n1,a\n1,a\n1,b\n2,a\n2,a\n2,a\n2,b\n").model;
  EXPECT_NEAR(predict(model, "x\n1\n").probabilities[0], 0.5, 0.01);
}

TEST_F(Training, AbsurdSizesAreRefusedBeforeAllocation) {
  options.hidden = {10'000'000, 10'000'000};
  EXPECT_THAT(refusal(mixed_table(20)), AllOf(HasSubstr("would need"), HasSubstr("--hidden")));
  options.plain = true;
  EXPECT_THAT(refusal(mixed_table(20)), HasSubstr("PiB of memory"));
  options.hidden = {1000, 1000};
  options.memory = 1 << 20;
  EXPECT_THAT(refusal(mixed_table(20)), HasSubstr("--memory allows 1.0 MiB"));
}

TEST_F(Training, ATimeLimitShortensTheRunAndStillGivesAModel) {
  options.epochs = 1'000'000'000;
  options.time_limit = 0.3;
  const TrainResult result = train_on(mixed_table(100));
  EXPECT_THAT(recorder.notes, HasSubstr("--time-limit allowed "));
  EXPECT_EQ(recorder.losses.size(), result.report.steps);
  EXPECT_EQ(predict(result.model, mixed_table(3)).rows, 3);
}

TEST_F(Training, AGenerousTimeLimitChangesNothing) {
  be_brief();
  const auto expected = predict(train_on(mixed_table(100)).model, mixed_table(5)).probabilities;
  options.time_limit = 1e6;
  EXPECT_EQ(predict(train_on(mixed_table(100)).model, mixed_table(5)).probabilities, expected);
}

TEST_F(Training, AnObserverCanStopIt) {
  struct Impatient : Recorder {
    bool should_stop() override { return !losses.empty(); }
  } observer;
  options.epochs = 1'000'000'000;
  try {
    train(scratch.write("train.csv", mixed_table(50)), options, &observer);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::interrupted);
  }
}

TEST_F(Training, MoreMembersThanRowsOrFolds) {
  options.members = 23;
  options.epochs = 2;
  EXPECT_EQ(train_on(mixed_table(7)).model.summary().members, 23);
  EXPECT_THAT(refusal("x,y\n1.5,a\n7,b\n3,a\n"), HasSubstr("3 rows are too few"));
}

}  // namespace
}  // namespace sprat::test
