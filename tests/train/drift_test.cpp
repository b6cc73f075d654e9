// Input that is unlike the training data.
#include <cmath>

#include "train/fixture.h"

namespace sprat::test {
namespace {

class Drift : public Training, public testing::WithParamInterface<bool> {
 protected:
  struct Feed {
    double factor = 1;
    double shift = 0;
    const char* town = nullptr;
    bool gaps = false;
  };

  /// A normal, a skewed and a mostly zero number, one with gaps, and a category with rare levels.
  static std::string rows(std::size_t count, std::uint64_t seed, const Feed& feed) {
    return generate(
        "mass,income,claims,score,town,y", count,
        [&](Random& random) {
          std::string row;
          for (const double value : {70 + 10 * random.normal(), std::exp(3 + 1.5 * random.normal()),
                                     random.below(5) == 0 ? random.uniform(1, 50) : 0.0})
            row += fmt::format("{:.5g},", value * feed.factor + feed.shift);
          if (random.below(10) > 0 && !feed.gaps) row += std::to_string(random.below(9));
          const std::string town = fmt::format("t{}", random.below(6));
          return fmt::format("{},{},{}", row, feed.town != nullptr ? feed.town : town,
                             random.below(2));
        },
        seed);
  }

  void SetUp() override {
    options.plain = GetParam();
    be_brief();
    train_on(rows(600, 0, {})).model.save(scratch.path("model"));
  }

  std::string drift(const std::string& table) {
    return warned(predict(Model::load(scratch.path("model")), table).warnings, "input_drift");
  }
};

TEST_P(Drift, OrdinaryRowsDrawNoWarning) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    for (const std::size_t count : {1, 5, 25, 400}) EXPECT_EQ(drift(rows(count, seed, {})), "");
  }
}

TEST_P(Drift, AnotherScaleIsNamedInEachColumn) {
  for (const double factor : {1000.0, 0.001}) {
    EXPECT_THAT(drift(rows(200, 1, {.factor = factor})),
                AllOf(HasSubstr("\"mass\""), HasSubstr("\"income\""), HasSubstr("\"claims\""),
                      Not(HasSubstr("\"score\""))));
    EXPECT_THAT(drift(rows(1, 1, {.factor = factor})), HasSubstr("\"mass\""));
  }
}

TEST_P(Drift, SoIsAnotherUnitOrOrigin) {
  EXPECT_THAT(drift(rows(50, 1, {.factor = 2.2})), HasSubstr("\"mass\" has values above"));
  EXPECT_THAT(drift(rows(200, 1, {.factor = 20})), HasSubstr("\"income\" has values above most"));
  EXPECT_THAT(drift(rows(200, 1, {.factor = 0.05})), HasSubstr("\"income\" has values a small"));
  EXPECT_THAT(drift(rows(8, 1, {.factor = 0.001})), HasSubstr("\"income\" has values a small"));
  EXPECT_THAT(drift(rows(10, 1, {.factor = -1})), HasSubstr("\"income\" has values below"));
  EXPECT_THAT(drift(rows(50, 1, {.shift = -50})), HasSubstr("\"mass\" has values below"));
}

TEST_P(Drift, SoIsAColumnThatIsStuckOrGone) {
  EXPECT_THAT(drift(rows(100, 1, {.factor = 0, .shift = 60})),
              HasSubstr("\"mass\" is 60 in every"));
  EXPECT_THAT(drift(rows(100, 1, {.town = "t3"})), HasSubstr("\"town\" is \"t3\" in every row"));
  EXPECT_THAT(drift(rows(100, 1, {.gaps = true})), HasSubstr("\"score\" is missing in 100 of 100"));
  EXPECT_EQ(drift(rows(4, 1, {.town = "t3", .gaps = true})), "");
}

TEST_P(Drift, EvaluationNamesItToo) {
  const Model model = Model::load(scratch.path("model"));
  const Evaluation result = evaluate(model, rows(50, 1, {.factor = 1000, .town = "elsewhere"}));
  EXPECT_THAT(warned(result.warnings, "input_drift"), HasSubstr("\"mass\""));
  EXPECT_THAT(warned(result.warnings, "unseen_categories"), HasSubstr("most of the column"));
}

INSTANTIATE_TEST_SUITE_P(RecipeAndPlain, Drift, testing::Bool());

}  // namespace
}  // namespace sprat::test
