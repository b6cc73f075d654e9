// --cv, --group-column, --time-column, plain members and importance, through the public interface.
#include <cmath>
#include <numeric>
#include <sstream>

#include "store/model_file.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

using testing::Field;

using Validating = Training;

/// The header, and the rows whose index `wanted` accepts.
template <typename Wanted>
std::string rows_of(const std::string& text, const Wanted& wanted) {
  std::istringstream lines(text);
  std::string kept;
  std::string line;
  for (std::size_t number = 0; std::getline(lines, line); ++number) {
    if (number == 0 || wanted(number - 1)) kept += line + "\n";
  }
  return kept;
}

/// Has all that is fitted before training: gaps, categories, weights and the target's scale.
std::string visits(bool regression) {
  std::size_t row = 0;
  return generate("patient,day,w,x,colour,y", 300, [&](Random& random) {
    const double x = random.normal();
    const double value = 50 + 10 * x + 5 * random.normal();
    const std::size_t index = row++;
    return fmt::format("p{},{},{},{},{},{}", random.below(40), index / 3, 1 + random.below(3),
                       index % 11 == 0 ? "" : fmt::format("{:.3f}", x),
                       std::array{"red", "red", "red", "red", "green", "green", "blue"}[index % 7],
                       regression   ? fmt::format("{:.2f}", value)
                       : value > 53 ? "yes"
                                    : "no");
  });
}

TEST_F(Validating, AFoldScoresExactlyAsAModelThatNeverSawItsRows) {
  for (int kind = 0; kind < 6; ++kind) {
    SCOPED_TRACE(kind);
    options = {};
    options.plain = kind >= 3;
    options.hidden = {6};
    options.epochs = 12;
    options.members = 2;
    options.cv = 3;
    options.weight_column = "w";
    options.balance_classes = kind % 2 == 0;
    options.ignore = {"patient"};
    if (kind % 3 == 1) options.group_column = "patient";
    if (kind % 3 == 2) options.time_column = "day";
    const bool timed = options.time_column.has_value();
    const std::string text = visits(kind % 2 == 1);
    const CrossValidation cv = train_on(text).report.cv.value();

    options.cv.reset();
    if (options.plain) options.group_column = options.time_column = std::nullopt;
    ASSERT_EQ(cv.folds.size(), 3);
    for (int fold = 0; fold < 3; ++fold) {
      const TrainResult alone = train_on(rows_of(text, [&](std::size_t row) {
        return timed ? cv.fold_of_row[row] < fold : cv.fold_of_row[row] != fold;
      }));
      const Evaluation expected = evaluate(
          alone.model, rows_of(text, [&](std::size_t row) { return cv.fold_of_row[row] == fold; }));
      // Training holds a regression's targets in float32, and `evaluate` in double precision.
      for (const auto& [name, score] : expected.scores)
        EXPECT_NEAR(cv.folds[fold].scores.at(name), score, kind % 2 == 1 ? 1e-5 : 0) << name;
      EXPECT_EQ(cv.folds[fold].scored_rows, expected.rows);
      EXPECT_EQ(cv.folds[fold].train_rows, alone.report.rows);
    }
  }
}

TEST_F(Validating, TheModelAndItsLogAreThoseOfARunWithoutFolds) {
  for (const bool plain : {false, true}) {
    options.plain = plain;
    be_brief();
    const auto outcome = [&](std::optional<std::size_t> folds) {
      options.cv = folds;
      recorder.losses.clear();
      train_on(mixed_table(200)).model.save(scratch.path("m"));
      return std::pair(read_file(scratch.path("m")), recorder.losses);
    };
    EXPECT_EQ(outcome(4), outcome(std::nullopt));
  }
}

TEST_F(Validating, PlainFoldsOfEqualLengthTrainTogether) {
  options.plain = true;
  options.epochs = 1;
  options.members = 2;
  options.cv = 4;
  // The first fold trains on 96 rows, which is three batches, and the others on 97.
  train_on(mixed_table(129));
  EXPECT_THAT(recorder.notes, HasSubstr("folds 2 to 4 of 4 trained together, as 6 members"));
}

/// Each patient has a signature and a label, and the one says nothing about the other.
std::string patients() {
  std::size_t row = 0;
  return generate("patient,a,b,c,y", 960, [&](Random& random) {
    Random own(derive_seed(1, row % 80));
    const std::array signature = {own.normal(), own.normal(), own.normal()};
    return fmt::format("{},{:.3f},{:.3f},{:.3f},{}", row++ % 80,
                       signature[0] + random.normal() / 100, signature[1], signature[2],
                       own.below(2));
  });
}

/// The target wanders, so a day is like its neighbours but says nothing of the far future.
std::string diary() {
  std::size_t row = 0;
  return generate("day,y", 900, [&](Random& random) {
    const auto day = static_cast<double>(row++ * 7 % 300);
    return fmt::format("{},{:.3f}", day / 100, std::sin(day / 9) + random.normal() / 20);
  });
}

TEST_F(Validating, GroupsCannotBeLearnedByHeart) {
  options.ignore = {"patient"};
  options.cv = 3;
  options.members = 2;
  options.hidden = {32, 32};
  options.epochs = 30;
  for (const bool plain : {false, true}) {
    options.plain = plain;
    options.lr = 0.02;
    options.group_column.reset();
    const TrainReport naive = train_on(patients()).report;
    options.group_column = "patient";
    const TrainReport sound = train_on(patients()).report;
    EXPECT_GT(naive.cv.value().scores.at("accuracy").mean, 0.9);
    EXPECT_LT(sound.cv.value().scores.at("accuracy").mean, 0.65);
    if (plain) continue;
    EXPECT_LT(naive.validation.value().model, 0.3);
    EXPECT_GT(sound.validation.value().model, 0.6);
  }
}

TEST_F(Validating, TheFutureCannotBeFilledInFromItsNeighbours) {
  options.members = 2;
  options.hidden = {32};
  options.epochs = 60;
  options.cv = 3;
  const TrainReport naive = train_on(diary()).report;
  options.time_column = "day";
  const TrainReport sound = train_on(diary()).report;
  EXPECT_GT(naive.cv.value().scores.at("r2").mean, 0.9);
  EXPECT_LT(sound.cv.value().scores.at("r2").mean, 0.2);
  EXPECT_LT(naive.validation.value().model, 0.25);
  EXPECT_GT(sound.validation.value().model, 0.5);
}

TEST_F(Validating, ATimedBagStillLearnsWhatOnlyTheLatestRowsShow) {
  std::size_t row = 0;
  const std::string text = generate("day,x,product,y", 800, [&](Random& random) {
    const double x = random.normal();
    const bool launched = ++row > 720 && row % 2 == 0;
    return fmt::format("{},{:.3f},{},{:.3f}", row, x,
                       launched ? "new" : std::array{"a", "b"}[random.below(2)],
                       3 * x + (launched ? 2 : 0));
  });
  options.time_column = "day";
  options.ignore = {"day"};
  options.members = 2;
  const Predictions predictions = predict(train_on(text).model, "x,product\n0,new\n0,a\n");
  EXPECT_GT(predictions.values[0] - predictions.values[1], 0.5);
}

TEST_F(Validating, TheGroupIsAnInputOnlyIfItIsKept) {
  be_brief();
  options.group_column = "patient";
  EXPECT_FALSE(train_on(patients()).model.summary().columns[0].used);
  options.keep = {"patient"};
  EXPECT_TRUE(train_on(patients()).model.summary().columns[0].used);
}

TEST_F(Validating, ARowWithoutItsKeyIsRefusedUnlessItHasNoTargetEither) {
  options.plain = true;
  be_brief();
  options.cv = 2;
  const std::string text = "g,t,x,y\na,1,1,0\n,,2,\nb,2,3,1\n7,3,4,0\n7.0,4,5,1\n";
  options.group_column = "g";
  const CrossValidation cv = train_on(text).report.cv.value();
  EXPECT_EQ(cv.fold_of_row[1], -1);
  EXPECT_EQ(cv.fold_of_row[3], cv.fold_of_row[4]);
  EXPECT_THAT(refusal(text + ",5,6,1\n"), HasSubstr("line 7: there is no group in column \"g\""));
  options.group_column.reset();
  options.time_column = "t";
  EXPECT_THAT(refusal(text + "c,,6,1\n"), HasSubstr("line 7: there is no time in column \"t\""));
  options.time_column = "g";
  EXPECT_THAT(refusal(text), HasSubstr("needs dates or numbers, but column \"g\" holds \"a\""));
}

TEST_F(Validating, TimesThatFloat32WouldMergeStayApart) {
  options.plain = true;
  be_brief();
  options.cv = 2;
  options.time_column = "t";
  options.ignore = {"t"};
  EXPECT_THAT(train_on("t,x,y\n1700000003,1,0\n1700000001,2,1\n1700000002,3,0\n")
                  .report.cv.value()
                  .fold_of_row,
              ElementsAre(1, -1, 0));
}

TEST_F(Validating, AnUndefinedScoreIsLeftOutAndAFailureNamesItsFold) {
  options.plain = true;
  be_brief();
  options.cv = 3;
  const std::string text = "x,y\n1,a\n2,a\n3,a\n4,a\n5,b\n6,b\n";
  const TrainReport report = train_on(text).report;
  EXPECT_THAT(warned(report.warnings, "score_undefined"), HasSubstr("auc is undefined in 1 of 3"));
  EXPECT_FALSE(std::isnan(report.cv.value().scores.at("auc").mean));
  options.plain = false;
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("fold 1 of 3: "), HasSubstr("4 rows are too few")));
}

TEST_F(Validating, FoldsCannotShareAStartThatIsPipedIn) {
  options = {};
  options.plain = true;
  options.init = "-";
  options.cv = 2;
  EXPECT_THAT(refusal(mixed_table(20)), HasSubstr("with --cv, --init must name a file"));
}

TEST_F(Validating, PlainMembersDifferAndTheFirstIsThePlainModel) {
  options.plain = true;
  be_brief();
  const auto members = [&](std::size_t count, std::size_t threads) {
    options.members = count;
    options.threads = threads;
    train_on(mixed_table(100)).model.save(scratch.path("m"));
    return store::load_model(scratch.path("m")).bags[0].members;
  };
  const std::vector<Parameters> many = members(19, 1);
  ASSERT_EQ(many.size(), 19);
  EXPECT_EQ(std::ranges::adjacent_find(many), many.end());
  EXPECT_EQ(many[0], members(1, 1)[0]);
  EXPECT_EQ(many, members(19, 3));
}

TEST_F(Validating, ImportanceIsBySourceColumnAndTheSameForTheSameSeed) {
  const auto table = [](std::size_t rows, std::uint64_t seed) {
    return generate(
        "noise,colour,skipped,when,y", rows,
        [](Random& random) {
          const std::size_t colour = random.below(3);
          const std::size_t day = 1 + random.below(28);
          return fmt::format("{:.3f},{},1,2024-{:02}-{:02},{:.3f}", random.normal(),
                             std::array{"red", "green", "blue"}[colour], 1 + random.below(12), day,
                             4 * static_cast<double>(colour) + static_cast<double>(day) / 7);
        },
        seed);
  };
  options.members = 1;
  const Model model = train_on(table(800, 0)).model;
  const std::string path = scratch.write("new.csv", table(500, 1));
  AssessOptions asked = {.importance = true, .sample = 300};
  const Assessment assessment = model.assess(path, asked);
  EXPECT_EQ(assessment.evaluation.scores, model.evaluate(path).scores);
  EXPECT_EQ(assessment.residuals.size(), 500);
  const Importance& importance = assessment.importance.value();
  EXPECT_EQ(importance.rows, 300);
  using Entry = Importance::Column;
  ASSERT_THAT(importance.columns,
              ElementsAre(Field(&Entry::name, "colour"), Field(&Entry::name, "when"),
                          Field(&Entry::name, "noise")));
  // Shuffling doubles a term's variance, which for the colour is 32 / 3.
  EXPECT_NEAR(importance.columns[0].scores.at("rmse").mean, std::sqrt(64.0 / 3), 0.6);
  EXPECT_GT(importance.columns[0].scores.at("r2").mean, 1);
  EXPECT_NEAR(importance.columns[2].scores.at("rmse").mean, 0, 0.05);

  const auto first = [&] {
    return model.assess(path, asked).importance.value().columns[0].scores.at("rmse").mean;
  };
  asked.threads = 3;
  EXPECT_EQ(first(), importance.columns[0].scores.at("rmse").mean);
  asked.seed = 1;
  EXPECT_NE(first(), importance.columns[0].scores.at("rmse").mean);
}

TEST_F(Validating, ImportanceIsWhatAShuffledFileLoses) {
  constexpr std::size_t rows = 90;
  std::vector<std::size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  Random(derive_seed(0, 0)).shuffle(std::span(order));
  const auto table = [&](const std::string& shuffled) {
    std::string text = "size,colour,y\n";
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t size = (shuffled == "size" ? order[row] : row) * 37 % 50;
      const std::size_t colour = (shuffled == "colour" ? order[row] : row) % 4;
      text += fmt::format("{}.5,c{},k{}\n", size, colour, (row * 37 % 50 / 20 + row % 4) % 3);
    }
    return text;
  };
  for (const int kind : {0, 1, 2}) {
    options.plain = kind > 0;
    options.hidden = kind == 2 ? std::vector<std::size_t>{} : std::vector<std::size_t>{9, 7};
    options.members = 2;
    const Model model = train_on(table("")).model;
    const Assessment result =
        model.assess(scratch.write("t.csv", table("")), {.importance = true, .repeats = 1});
    for (const Importance::Column& column : result.importance.value().columns) {
      const double rise = evaluate(model, table(column.name)).scores.at("log_loss") -
                          result.evaluation.scores.at("log_loss");
      EXPECT_NEAR(column.scores.at("log_loss").mean, rise, 1e-5) << kind << " " << column.name;
    }
  }
}

TEST_F(Validating, CalibrationIsOfThePositiveLabel) {
  options.positive = "a";
  options.members = 1;
  std::size_t row = 0;
  const std::string text = generate("x,y", 400, [&](Random&) {
    ++row;
    return std::string(row % 4 == 0 ? "1,a" : "0,b");
  });
  const Assessment assessment = train_on(text).model.assess(scratch.write("new.csv", text), {});
  EXPECT_FALSE(assessment.importance);
  EXPECT_THAT(assessment.confusion,
              ElementsAre(testing::FieldsAre(0, 0, 100), testing::FieldsAre(1, 1, 300)));
  EXPECT_THAT(assessment.calibration, ElementsAre(testing::FieldsAre(300, testing::Lt(0.1), 0),
                                                  testing::FieldsAre(100, testing::Gt(0.9), 1)));
}

}  // namespace
}  // namespace sprat::test
