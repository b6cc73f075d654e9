// A new file's rows, names and levels, as a model takes them.
#include "features/columns/level_matcher.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

class Matching : public Training {
 protected:
  Matching() { be_brief(); }

  Model trained(const std::string& header, const auto& make_row) {
    return train_on(generate(header, 60, make_row)).model;
  }
  static std::string two_numbers(Random& random) {
    const double first = random.normal();
    return fmt::format("{:.2f},{},{:.2f}", first, random.below(50), first);
  }
};

TEST_F(Matching, EveryLineBelowTheHeaderIsARow) {
  const Model model = trained("a,b,y", two_numbers);
  EXPECT_EQ(predict(model, "a,b\nlow,few\n1,2\n3,4\n5,6\n").rows, 4);
  EXPECT_EQ(predict(model, "a,b\n,\n1,2\n,\n,\n").rows, 4);
  EXPECT_EQ(predict(model, "a,b\n1,2\n3,4\nTotal,6\n").rows, 3);
  EXPECT_EQ(predict(model, "Export,\na,b\n1,2\n").rows, 1);
  const Predictions joined = predict(model, "a,b\n1,2\n3,4\na,b\n5,6\n");
  ASSERT_EQ(joined.rows, 4);
  EXPECT_EQ(joined.values[3], predict(model, "a,b\n5,6\n").values[0]);
  EXPECT_THAT(warned(joined.warnings, "repeated_header"), HasSubstr("line 4"));
  EXPECT_EQ(evaluate(model, "a,b,y\n1,2,3\na,b,y\n5,6,7\n").rows, 2);
}

TEST_F(Matching, WithoutAHeaderEveryLineIsOne) {
  const Model model = trained("", two_numbers);
  EXPECT_EQ(predict(model, "unknown,unknown\n1,2\n3,4\n").rows, 3);
  EXPECT_EQ(predict(model, ",\n1,2\n").rows, 2);
  EXPECT_EQ(predict(model, ",\n").rows, 1);
  EXPECT_EQ(predict(model, "refused,2\n1,2\n3,4\n").rows, 3);
  EXPECT_THAT(warned(predict(model, "low,few\n1,2\n3,4\n").warnings, "header_guessed"),
              HasSubstr("--no-header"));
}

TEST_F(Matching, AKnownLevelMakesAFirstLineARow) {
  options.target = "1";
  const Model model = trained("", [](Random& random) {
    return two_numbers(random) + (random.below(2) == 0 ? ",north" : ",south");
  });
  EXPECT_EQ(predict(model, "few,low,north\n1,2,south\n3,4,south\n").rows, 3);
}

TEST_F(Matching, UnitsAreSkippedIfTrainingHadThem) {
  const std::string table = generate("a,b,y\nkg,cm,s", 60, two_numbers);
  train_on(table).model.save(scratch.path("model"));
  EXPECT_EQ(predict(Model::load(scratch.path("model")), table).rows, 60);
}

TEST_F(Matching, InOneColumnALineIsAValue) {
  const auto road = [](Random& random) {
    const std::size_t which = random.below(3);
    return fmt::format("Route {},{}", 60 + which, which);
  };
  const Model named = trained("road name,y", road);
  EXPECT_EQ(predict(named, "road name\n\nRoute 61\n\nRoute 62\n\n").rows, 5);
  EXPECT_EQ(predict(named, "road name\nRoute 61, north\nRoute 62, south\n").rows, 2);
  const Model unnamed = trained("", road);
  EXPECT_THAT(predict(unnamed, "Route 61\nRoute 62\n").warnings, IsEmpty());
  EXPECT_EQ(predict(unnamed, "\n\nRoute 61\n").rows, 3);
}

TEST_F(Matching, NamesMayBeRespelled) {
  const Model model = trained("Größe,body mass,y", two_numbers);
  EXPECT_EQ(predict(model, "BODY_MASS;GRÖSSE\n7;1\n").values,
            predict(model, "Größe,body mass\n1,7\n").values);
}

TEST_F(Matching, LevelsAndLabelsMayBeRespelled) {
  const Model model = trained("branch,y", [](Random& random) {
    return std::string(random.below(2) == 0 ? "0042,yes" : "0107,no");
  });
  const Evaluation respelled = evaluate(model, "branch,y\n42,Yes\n107.0,NO\n");
  EXPECT_EQ(respelled.scores, evaluate(model, "branch,y\n0042,yes\n0107,no\n").scores);
  EXPECT_THAT(respelled.warnings, IsEmpty());
}

TEST(LevelMatcher, FindsWhatASpreadsheetWroteUnlessSeveralFit) {
  const std::vector<std::string> levels = {"007",
                                           "7",
                                           "0815",
                                           "Ab",
                                           "AB",
                                           "São Paulo",
                                           "true",
                                           "123456789012",
                                           "1.1",
                                           "1.10",
                                           "5%",
                                           "10-19",
                                           "4000123412341234567",
                                           "2024-03-15",
                                           "555000000001",
                                           "555000000002",
                                           "2024-01-02",
                                           "2024-02-01",
                                           "1.2.10"};
  features::LevelMatcher matcher(levels);
  for (const auto& [written, meant] : std::vector<std::pair<std::string, std::string>>{
           {"7", "7"},
           {"007", "007"},
           {"07", ""},
           {"815", "0815"},
           {"815.0", "0815"},
           {"=\"0815\"", "0815"},
           {"AB", "AB"},
           {"ab", ""},
           {"SÃO  PAULO", "São Paulo"},
           {"TRUE", "true"},
           {"1.23457E+11", "123456789012"},
           {"1.23E+11", "123456789012"},
           {"5.55E+11", ""},
           {"123456789013", ""},
           {"4000123412341230000", "4000123412341234567"},
           {"1.10", "1.10"},
           {"1.100", ""},
           {"5.00%", "5%"},
           {"5", ""},
           {"Oct-19", "10-19"},
           {"19-10", ""},
           {"3/15/2024", "2024-03-15"},
           {"2.1.10", ""},
           {"1/2/2024", ""}}) {
    const std::optional<std::size_t> found = matcher.find(written);
    EXPECT_EQ(found ? levels[*found] : "", meant) << written;
  }
  EXPECT_EQ(features::LevelMatcher(levels, {1}).find("815"), std::nullopt);
}

}  // namespace
}  // namespace sprat::test
