#include <cmath>

#include "fixture.h"

namespace sprat::test {
namespace {

class Writing : public Training {
 protected:
  std::string written(const std::string& name, const Predictions& block) const {
    PredictionWriter writer(scratch.path(name));
    writer.write(block);
    writer.commit();
    return read_file(scratch.path(name));
  }

  const double nothing = std::nan("");
};

TEST_F(Writing, EveryPartHasItsPlaceAndARowMayBeEmpty) {
  const Predictions block = {.rows = 2,
                             .values = {1.5, nothing},
                             .lower = {1, nothing},
                             .upper = {2, nothing},
                             .explained = {"a", "b,c"},
                             .base = {1, nothing},
                             .contributions = {0.75, -0.25, nothing, nothing},
                             .carried = {{"base", "int8", {"7", std::nullopt}}}};
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(written("out.csv", block),
              "base_input,prediction,lower,upper,base,contribution_a,\"contribution_b,c\"\n"
              "7,1.5,1,2,1,0.75,-0.25\n,,,,,,\n");
  }
  EXPECT_EQ(written("out.jsonl", block),
            R"({"base_input":7,"prediction":1.5,"lower":1,"upper":2,"base":1,)"
            R"("contribution_a":0.75,"contribution_b,c":-0.25})"
            "\n"
            R"({"base_input":null,"prediction":null,"lower":null,"upper":null,"base":null,)"
            R"("contribution_a":null,"contribution_b,c":null})"
            "\n");
  // Without carried columns it is known again by its header alone.
  Predictions bare = block;
  bare.carried.clear();
  const std::string first = written("bare.csv", bare);
  EXPECT_EQ(written("bare.csv", bare), first);
}

TEST_F(Writing, AnEmptyRowOfOneColumnIsNoBlankLine) {
  EXPECT_EQ(written("out", {.rows = 2, .values = {nothing, 1}}), "prediction\n\"\"\n1\n");
}

TEST_F(Writing, LabelsAreNumbersOnlyIfThatKeepsTheirSpelling) {
  Predictions block = {.rows = 2,
                       .labels = {"-1", "7"},
                       .classes = {1, Predictions::no_class},
                       .probabilities = {0.1F, 0.9F, std::nanf(""), std::nanf("")}};
  EXPECT_EQ(written("out.jsonl", block),
            "{\"prediction\":7,\"probability_-1\":0.1,\"probability_7\":0.9}\n"
            "{\"prediction\":null,\"probability_-1\":null,\"probability_7\":null}\n");
  block.labels[1] = "007";
  EXPECT_THAT(written("out.jsonl", block), HasSubstr("\"prediction\":\"007\""));
}

TEST_F(Writing, ItReplacesNoOtherTableAndLeavesNothingUnfinished) {
  scratch.write("mine.csv", "id,prediction\n1,2\n");
  EXPECT_THAT(error_from([&] { written("mine.csv", {}); }), HasSubstr("would replace"));
  PredictionWriter(scratch.path("out.csv")).write({.rows = 1, .values = {1}});
  EXPECT_FALSE(system::is_regular_file(scratch.path("out.csv")));
}

TEST_F(Writing, SeveralFilesAreOneTableWhoseColumnsCanBeCarried) {
  std::string rows;
  for (int row = 0; row < 30; ++row)
    rows += std::to_string(row % 7) + "," + std::to_string(row) + ".5\n";
  be_brief();
  const auto [model, report] = train(
      {scratch.write("a.csv", "x,y\n" + rows), scratch.write("b.csv", "x,y\n" + rows)}, options);
  EXPECT_EQ(report.rows, 60);

  const std::vector paths = {scratch.write("c.csv", "id,x\n007,1\n,2\n"),
                             scratch.write("d.jsonl", R"({"x": 3, "id": "NA"})")};
  PredictOptions wanted;
  wanted.with = {"id"};
  const Predictions predictions = model.predict(paths, wanted);
  EXPECT_THAT(column_names(predictions), ElementsAre("id", "prediction"));
  EXPECT_THAT(predictions.carried.at(0).cells, ElementsAre("007", std::nullopt, "NA"));
}

}  // namespace
}  // namespace sprat::test
