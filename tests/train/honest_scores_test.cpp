// Held-out scores owe nothing to copies of the scored rows, or to their targets.
#include <fmt/core.h>

#include <map>
#include <set>

#include "base/random.h"
#include "sprat/tune.h"
#include "train/fit.h"
#include "train/fixture.h"
#include "train/recipe.h"
#include "train/splits.h"

namespace sprat::test {
namespace {

using Lines = std::vector<std::string>;

Lines draw_lines(std::size_t count, const auto& line) {
  Random random(3);
  Lines lines(count);
  for (std::string& each : lines) each = line(random);
  return lines;
}

/// So many numbers, and a class that has nothing to do with them.
Lines noise(std::size_t rows, int columns) {
  return draw_lines(rows, [&](Random& random) {
    std::string line;
    for (int column = 0; column < columns; ++column)
      line += fmt::format("{:.5f},", random.normal());
    return line + std::to_string(random.below(2));
  });
}

/// Each line so many times, in random order.
Lines repeated(const Lines& lines, std::size_t times) {
  Lines all;
  for (; times > 0; --times) all.insert(all.end(), lines.begin(), lines.end());
  Random(4).shuffle(std::span(all));
  return all;
}

std::string text_of(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

class HonestScores : public Training {
 protected:
  HonestScores() { options.read.header = false; }

  training::Prepared prepare(const Lines& lines) {
    Context context(options, &recorder);
    return training::prepare(scratch.write("t.csv", text_of(lines)),
                             training::prepare_options(options), context);
  }
  std::size_t copies_in(const Lines& lines) { return prepare(lines).keys.copies(); }
};

std::vector<float> inputs_of(const Dataset& data, std::size_t row) {
  return {data.row(row), data.row(row) + data.inputs()};
}

void expect_apart(const Dataset& data, Rows train, Rows scored) {
  ASSERT_FALSE(train.empty());
  std::set<std::vector<float>> seen;
  for (const RowIndex row : train) seen.insert(inputs_of(data, row));
  for (const RowIndex row : scored) ASSERT_FALSE(seen.contains(inputs_of(data, row)));
}

TEST_F(HonestScores, CopiesAreFound) {
  EXPECT_EQ(copies_in(noise(300, 4)), 0);
  EXPECT_EQ(copies_in(repeated(noise(150, 4), 2)), 150);
  EXPECT_EQ(copies_in(repeated(noise(150, 1), 4)), 450);
  EXPECT_EQ(copies_in(repeated(noise(12, 3), 4)), 36);
  EXPECT_EQ(copies_in(repeated(noise(20, 3), 50)), 980);

  Lines oversampled = repeated(noise(10, 4), 30);
  const Lines rest = noise(400, 4);  // It starts with the same ten.
  oversampled.insert(oversampled.end(), rest.begin(), rest.end());
  EXPECT_EQ(copies_in(oversampled), 300);

  const Lines answers = draw_lines(200, [](Random& random) {
    std::string line;
    for (int column = 0; column < 8; ++column) line += fmt::format("k{},", random.below(5));
    return line + std::to_string(random.below(2));
  });
  EXPECT_EQ(copies_in(repeated(answers, 3)), 400);
}

TEST_F(HonestScores, ATableOfFewInputsThatIsRepeatedWholeKeepsItsOwnEqualRows) {
  const Lines lines = draw_lines(900, [](Random& random) {
    const std::size_t a = random.below(12);
    const std::size_t b = random.below(12);
    return fmt::format("a{},b{},{}", a, b, random.below(2));
  });
  EXPECT_EQ(copies_in(lines), 0);
  EXPECT_EQ(copies_in(repeated(lines, 3)), 1800);

  Lines design;
  for (int cell = 0; cell < 64; ++cell)
    design.push_back(fmt::format("a{},b{},{}", cell / 8, cell % 8, scramble(cell) % 2));
  EXPECT_EQ(copies_in(repeated(design, 5)), 0);
}

TEST_F(HonestScores, EqualRowsThatChanceExplainsAreNoCopies) {
  for (const std::size_t levels : {3, 12, 30}) {
    SCOPED_TRACE(levels);
    // Even if the inputs decide the target.
    EXPECT_EQ(copies_in(draw_lines(2000,
                                   [&](Random& random) {
                                     const std::size_t a = random.below(levels);
                                     const std::size_t b = random.below(levels);
                                     return fmt::format("a{},b{},{}", a, b,
                                                        scramble(a * 100 + b) % 2);
                                   })),
              0);
  }
  const auto product = [](std::size_t products, double flipped) {
    return draw_lines(2000, [=](Random& random) {
      const std::size_t id = random.below(products);
      return fmt::format("p{},{},{},{}", id, id * 3, id % 17,
                         (id + (random.uniform() < flipped ? 1 : 0)) % 2);
    });
  };
  EXPECT_EQ(copies_in(product(20, 0)), 0) << "few inputs, in columns that depend on each other";
  EXPECT_EQ(copies_in(product(300, 0.2)), 0) << "many, whose targets vary";

  Lines mostly_blank = noise(600, 3);
  mostly_blank.resize(900, "0,0,0,0");
  EXPECT_EQ(copies_in(mostly_blank), 0);
}

/// Each line with what `change` makes of it and a generator.
Lines changed(Lines lines, const auto& change) {
  Random random(6);
  for (std::string& line : lines) line = change(line, random);
  return lines;
}

std::string without_target(const std::string& line) { return line.substr(0, line.size() - 1); }

TEST_F(HonestScores, RowsThatShareSeveralMeasurementsAreCopiesWhateverTheirTargets) {
  const auto relabel = [](const std::string& line, Random& random) {
    return without_target(line) + std::to_string(random.below(2));
  };
  EXPECT_EQ(copies_in(changed(repeated(noise(150, 3), 4), relabel)), 450);

  EXPECT_EQ(copies_in(changed(repeated(noise(20, 3), 50), relabel)), 0) << "trials of few settings";

  Lines places = repeated(noise(150, 2), 4);
  places.pop_back();
  EXPECT_EQ(copies_in(changed(places, relabel)), 0);
}

TEST_F(HonestScores, CopiesMayDifferInOneColumn) {
  const Lines copies = repeated(noise(150, 3), 4);
  const auto stamped = [](const std::string& line, Random& random) {
    return fmt::format("{:.5f},{}", random.normal(), line);
  };
  EXPECT_EQ(copies_in(changed(copies, stamped)), 450);
  EXPECT_EQ(copies_in(changed(copies,
                              [](const std::string& line, Random& random) {
                                return fmt::format("2024-0{}-1{},{}", 1 + random.below(9),
                                                   random.below(9), line);
                              })),
            450);

  const auto observed = [&](const std::string& line, Random& random) {
    return stamped(random.below(4) == 0 ? without_target(line) + "2" : line, random);
  };
  EXPECT_EQ(copies_in(changed(copies, observed)), 0) << "a series, whose target moves";
  const auto named = [&](const std::string& line, Random& random) {
    return stamped(fmt::format("shop{},{}", line.substr(0, line.find(',')), line), random);
  };
  EXPECT_EQ(copies_in(changed(copies, named)), 0) << "things that the model is to know by name";

  options.memory = 2'000'000;
  const training::Prepared streamed = prepare(changed(repeated(noise(6000, 3), 4), stamped));
  ASSERT_TRUE(streamed.stream);
  std::map<float, int> counts;
  for (std::size_t row = 0; row < streamed.reserved; ++row) {
    const float* cells = streamed.data.row(row);
    ++counts[cells[1] + cells[2] * cells[3]];
  }
  for (const auto& [inputs, count] : counts) ASSERT_EQ(count % 4, 0);
}

TEST_F(HonestScores, NoSplitPartsCopies) {
  Lines lines = repeated(noise(120, 3), 4);
  Random random(5);
  for (std::size_t row = 0; row < lines.size(); ++row)
    lines[row] = fmt::format("{},g{},{}", row, random.below(40), lines[row]);
  options.ignore = {"1"};
  for (int keys = 0; keys < 4; ++keys) {
    SCOPED_TRACE(keys);
    options.group_column = keys % 2 == 1 ? std::optional<std::string>("2") : std::nullopt;
    options.time_column = keys >= 2 ? std::optional<std::string>("1") : std::nullopt;
    options.ignore = keys % 2 == 1 ? Lines{"1"} : Lines{"1", "2"};
    const training::Prepared prepared = prepare(lines);
    const Dataset& data = prepared.data;
    const training::Population all = {prepared.name, data, prepared.target.task, prepared.keys};
    Context context(options, &recorder);
    const training::Plan plan = training::make_plan(prepared, options, context);
    for (const Member& member : plan.job.members) expect_apart(data, member.rows, member.held_out);
    const training::Folds folds(all, 3, 0);
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      const training::Split outer = folds[fold];
      expect_apart(data, outer.train, outer.scored);
      for (const training::Split& inner : training::split_rows(all, outer.train, 4, 0))
        expect_apart(data, inner.train, inner.scored);
    }
  }
}

TEST_F(HonestScores, RepeatedNoiseIsNotLearned) {
  const std::string text = text_of(repeated(noise(150, 6), 6));
  options.cv = 2;
  options.members = 3;
  const TrainReport report = train_on(text).report;
  EXPECT_GT(report.validation.value().model, 0.62);
  EXPECT_LT(report.cv.value().scores.at("auc").mean, 0.62);

  TuneOptions search;
  search.trials = 2;
  search.members = 2;
  search.hidden = {32};
  EXPECT_GT(tune(scratch.write("t.csv", text), search).report.validation_loss, 0.55);
}

TEST_F(HonestScores, AStreamHasNoCopyOfTheRowsThatItLeavesOut) {
  options.memory = 2'000'000;
  const Lines lines = repeated(noise(6000, 3), 4);
  for (const bool shuffle : {true, false}) {
    options.shuffle = shuffle;
    const training::Prepared prepared = prepare(lines);
    ASSERT_TRUE(prepared.stream);
    EXPECT_EQ(prepared.total_rows(), lines.size());
    EXPECT_GT(prepared.reserved, 1000);
    Dataset streamed(prepared.stream->rows(), prepared.data.shape());
    prepared.stream->read({0, streamed.rows()}, streamed, 0);
    std::map<std::vector<float>, int> counts;
    for (std::size_t row = 0; row < streamed.rows(); ++row) ++counts[inputs_of(streamed, row)];
    for (std::size_t row = 0; row < prepared.data.rows(); ++row)
      ASSERT_EQ(counts.contains(inputs_of(prepared.data, row)), row >= prepared.reserved);
    for (const auto& [inputs, count] : counts) ASSERT_EQ(count % 4, 0);
  }
}

TEST_F(HonestScores, ARunOfTheFirstReleaseKeepsItsSplits) {
  options.read.rules = 1;
  EXPECT_EQ(copies_in(repeated(noise(150, 4), 2)), 0);
}

TEST_F(HonestScores, NeitherTheConstantNorTheStartKnowsTheFuture) {
  // The last tenth is 100 higher, and nothing that is an input says so.
  Lines lines = noise(400, 1);
  for (std::size_t row = 0; row < lines.size(); ++row)
    lines[row] = fmt::format("{},{},{}", row, lines[row], (row < 360 ? 0 : 100) + row % 2);
  options.time_column = "1";
  options.ignore = {"1"};
  options.task = Task::regression;
  const Validation scores = train_on(text_of(lines)).report.validation.value();
  EXPECT_NEAR(scores.constant, 100, 0.01);
  EXPECT_GT(scores.model, 99);
  EXPECT_GT(scores.linear, 99);

  TuneOptions search;
  static_cast<TrainOptions&>(search) = options;
  search.trials = 1;
  search.epochs = 1;
  // It sets the last sixth aside: 40 of those 66 rows are higher.
  EXPECT_NEAR(tune(scratch.write("t.csv", text_of(lines)), search).report.constant_loss,
              100 * std::sqrt(40.0 / 66), 0.1);
}

TEST_F(HonestScores, TheStartDoesNotKnowWhichRareClassesAreHeldOut) {
  Lines lines = noise(120, 1);
  for (std::size_t row = 0; row < lines.size(); ++row) lines[row] += fmt::format(",c{}", row % 60);
  be_brief();
  options.lr = 1e-9;
  const Validation scores = train_on(text_of(lines)).report.validation.value();
  // Of a held-out row's class, one of the 108 rows to train on is left. Calibration flattens that.
  EXPECT_NEAR(scores.constant, std::log(108), 1e-6);
  EXPECT_GT(scores.model, std::log(60) + 0.05);
}

TEST_F(HonestScores, AClassThatOnlyTheFutureHasCostsTheConstantDearly) {
  Lines lines = noise(80, 1);
  for (std::size_t row = 0; row < lines.size(); ++row)
    lines[row] = fmt::format("{},{},{}", row, lines[row], row < 72 ? "old" : "new");
  options.time_column = "1";
  EXPECT_NEAR(train_on(text_of(lines)).report.validation.value().constant, std::log(72.5 / 0.5),
              1e-6);
}

}  // namespace
}  // namespace sprat::test
