// How cells reach a model, and that a model keeps the rules it was trained with.
#include <fstream>
#include <iterator>

#include "support/compare.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

class CellsOfAModel : public Training {};

/// tests/data/first-rules/README.md says how the files were made.
TEST_F(CellsOfAModel, AreStillMisreadByOneThatLearntThemSo) {
  for (const std::string name : {"numbers", "dates"}) {
    const std::string stem = SPRAT_TEST_DATA "/first-rules/" + name;
    std::ifstream file(stem + ".txt");
    const std::vector<double> expected(std::istream_iterator<double>(file), {});
    const auto expect_as_then = [&](const Model& model) {
      EXPECT_TRUE(all_close(model.predict(stem + ".csv").values, expected, 1e-5)) << name;
      model.save(scratch.path("again.sprat"));
      EXPECT_TRUE(all_close(Model::load(scratch.path("again.sprat")).predict(stem + ".csv").values,
                            expected, 1e-5))
          << name;
    };
    expect_as_then(Model::load(stem + ".sprat"));

    options.hidden = {4};
    options.members = 1;
    options.epochs = 30;
    options.resume = stem + ".checkpoint";
    expect_as_then(train(stem + ".csv", options).model);
  }
}

TEST_F(CellsOfAModel, KeepTheirFormatInItsFile) {
  be_brief();
  for (const std::string name : {"numbers", "dates"}) {
    const std::string table = SPRAT_TEST_DATA "/first-rules/" + name + ".csv";
    const Model model = train(table, options).model;
    model.save(scratch.path("m.sprat"));
    const Predictions loaded = Model::load(scratch.path("m.sprat")).predict(table);
    EXPECT_EQ(loaded.values, model.predict(table).values);
    EXPECT_THAT(loaded.warnings, testing::IsEmpty());
  }
}

TEST_F(CellsOfAModel, KeepTheirSpellingAsDeclaredLabels) {
  be_brief();
  const std::string table = generate("x,y", 60, [](Random& random) {
    return fmt::format("{},{}", random.below(99),
                       std::array{"1.1", "1.10", "1.2"}[random.below(3)]);
  });
  options.read.categorical = {"y"};
  EXPECT_EQ(train_on(table).model.summary().labels.size(), 3);
}

TEST_F(CellsOfAModel, ThatSayNullAreALabelOnceTheWarningIsFollowed) {
  be_brief();
  const std::string table = generate("x,y", 60, [](Random& random) {
    return fmt::format("{},{}", random.below(99),
                       std::array{"gain", "loss", "null"}[random.below(3)]);
  });
  EXPECT_THAT(warned(train_on(table).report.warnings, "rows_without_target"),
              testing::HasSubstr("--missing"));
  options.read.missing = std::vector<std::string>{"?"};
  EXPECT_EQ(train_on(table).model.summary().labels.size(), 3);
}

TEST_F(CellsOfAModel, OnAShortScaleWithABoundAreClasses) {
  be_brief();
  const std::string table = generate("x,y", 60, [](Random& random) {
    return fmt::format("{},{}", random.below(99), std::array{"0", "1", "2+"}[random.below(3)]);
  });
  EXPECT_THAT(train_on(table).model.summary().labels, testing::ElementsAre("0", "1", "2+"));
}

TEST_F(CellsOfAModel, AreNumbersToAPlainOneWhateverTheirName) {
  options.plain = true;
  options.epochs = 1;
  const std::string table = generate("zip,date,y", 60, [](Random& random) {
    return fmt::format("{},{},{}", 98100 + random.below(9), 20240301 + random.below(9),
                       random.below(2));
  });
  EXPECT_EQ(train_on(table).model.summary().widths[0], 2);
}

}  // namespace
}  // namespace sprat::test
