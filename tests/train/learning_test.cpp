// What the default recipe learns, with no flags.
#include <chrono>
#include <cmath>

#include "train/fixture.h"

namespace sprat::test {
namespace {

class Learning : public Training {
 protected:
  Learning() { options.members = 2; }

  /// The score on fresh rows of a model trained on 600.
  template <typename MakeRow>
  double score(const std::string& header, MakeRow make_row, const std::string& name) {
    return evaluate(train_on(generate(header, 600, make_row)).model,
                    generate(header, 600, make_row, 1))
        .scores.at(name);
  }
};

TEST_F(Learning, InteractionsThatALinearModelCannot) {
  const TrainResult result = train_on(mixed_table(800));
  EXPECT_GT(evaluate(result.model, mixed_table(500, 1)).scores.at("accuracy"), 0.88);
  ASSERT_TRUE(result.report.validation);
  const Validation& scores = *result.report.validation;
  EXPECT_EQ(scores.metric, "log_loss");
  EXPECT_NEAR(scores.constant, std::log(2), 0.01);
  EXPECT_NEAR(scores.linear, scores.constant, 0.03);
  EXPECT_LT(scores.model, 0.3);
  EXPECT_THAT(result.report.warnings, IsEmpty());
}

TEST_F(Learning, RegressionInTheTargetsOwnUnits) {
  const auto row = [](Random& random) {
    const double x = random.normal();
    const double z = random.normal();
    return fmt::format("{:.5f},{:.5f},{:.1f}", x, z,
                       1e9 + 3000 * x - 2000 * z + 500 * random.normal());
  };
  const TrainResult result = train_on(generate("x,z,y", 600, row));
  EXPECT_NEAR(evaluate(result.model, generate("x,z,y", 600, row, 1)).scores.at("rmse"), 520, 60);
  ASSERT_TRUE(result.report.validation);
  EXPECT_NEAR(result.report.validation->constant, 3640, 400);
  EXPECT_LT(result.report.validation->linear, 800);
  EXPECT_NEAR(std::sqrt(result.report.final_loss), 550, 150);
}

TEST_F(Learning, ManyClasses) {
  const auto row = [](Random& random) {
    const std::size_t label = random.below(7);
    const double angle = static_cast<double>(label) * 0.9 + 0.15 * random.normal();
    return fmt::format("{:.3f},{:.3f},k{}", std::cos(angle), std::sin(angle), label);
  };
  EXPECT_GT(score("x,z,y", row, "accuracy"), 0.97);
}

TEST_F(Learning, DespiteWildOutliers) {
  const auto row = [](Random& random) {
    const double x = random.normal();
    return fmt::format("{:.4g},{:.3f},{}", random.below(50) == 0 ? x * 1e30 : x, random.normal(),
                       x > 0.3 ? 1 : 0);
  };
  EXPECT_GT(score("x,z,y", row, "accuracy"), 0.97);
}

TEST_F(Learning, FromWhetherAValueIsMissing) {
  const auto row = [](Random& random) {
    const bool absent = random.below(3) == 0;
    return fmt::format("{},{:.3f},{}", absent ? "NA" : fmt::format("{:.1f}", random.normal()),
                       random.normal(), absent);
  };
  EXPECT_EQ(score("x,z,y", row, "accuracy"), 1);
}

TEST_F(Learning, FromTimestampsThatFloat32WouldMerge) {
  const auto row = [](Random& random) {
    const std::size_t offset = random.below(60);
    return fmt::format("{},{}", 1700000000000 + offset, offset >= 30 ? "late" : "early");
  };
  EXPECT_GT(score("time,y", row, "accuracy"), 0.97);
}

TEST_F(Learning, FromTheDayOfTheWeek) {
  const auto row = [](Random& random) {
    using namespace std::chrono;
    const sys_days day = sys_days(2021y / 1 / 1) + days(random.below(1400));
    const year_month_day date(day);
    return fmt::format("{}-{:02}-{:02},{}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                       weekday(day) == Wednesday ? "shut" : "open");
  };
  EXPECT_GT(score("day,y", row, "accuracy"), 0.99);
}

TEST_F(Learning, HonestProbabilities) {
  const auto row = [](Random& random) {
    const bool high = random.below(2) == 0;
    return fmt::format("{},{}", high ? "high" : "low", random.uniform() < (high ? 0.8 : 0.3));
  };
  const Predictions predictions =
      predict(train_on(generate("group,y", 3000, row)).model, "group\nhigh\nlow\n");
  EXPECT_NEAR(predictions.probabilities[1], 0.8, 0.04);
  EXPECT_NEAR(predictions.probabilities[3], 0.3, 0.04);
}

TEST_F(Learning, NoiseIsReportedAndNotMemorised) {
  const auto row = [](Random& random) {
    return fmt::format("{:.3f},{:.3f},{:.3f},{}", random.normal(), random.normal(), random.normal(),
                       random.below(2));
  };
  const TrainResult result = train_on(generate("a,b,c,y", 600, row));
  EXPECT_THAT(warned(result.report.warnings, "no_better_than_baseline"), HasSubstr("--target"));
  EXPECT_LT(evaluate(result.model, generate("a,b,c,y", 600, row, 1)).scores.at("log_loss"), 0.71);
}

TEST_F(Learning, TheSeedDecidesTheModelAndTheThreadsDoNot) {
  options.members = 3;
  options.epochs = 3;
  const auto bytes = [&](std::size_t threads, std::uint64_t seed) {
    options.threads = threads;
    options.seed = seed;
    train_on(mixed_table(300)).model.save(scratch.path("model"));
    return read_file(scratch.path("model"));
  };
  EXPECT_TRUE(bytes(1, 5) == bytes(2, 5));
  EXPECT_TRUE(bytes(1, 5) == bytes(7, 5));
  EXPECT_FALSE(bytes(1, 5) == bytes(1, 6));
}

}  // namespace
}  // namespace sprat::test
