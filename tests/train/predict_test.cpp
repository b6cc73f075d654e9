// A model on other files than its own.
#include <cmath>

#include "train/fixture.h"

namespace sprat::test {
namespace {

class Predicting : public Training {
 protected:
  Model trained(const std::string& table = mixed_table(200)) {
    be_brief();
    options.epochs = 3;
    return train_on(table).model;
  }
};

TEST_F(Predicting, ColumnsAreMatchedByName) {
  const Model model = trained();
  const auto expected =
      predict(model, "x,z,colour,y\n0.5,4000,red,no\n-1,6000,blue,no\n").probabilities;
  EXPECT_NE(expected[0], expected[2]);
  EXPECT_EQ(predict(model, "colour,extra,z,x\nred,?,4000,0.5\nblue,a b,6000,-1\n").probabilities,
            expected);
  EXPECT_EQ(predict(model, "z;x;colour\r\n4000;0,5;red\r\n6000;-1;blue\r\n").probabilities,
            expected);
  EXPECT_THAT(predict(model, "x,z,colour\n-1,6000,blue").probabilities,
              ElementsAre(expected[2], expected[3]));
  EXPECT_THAT(error_from([&] { predict(model, "x,color,y\n1,red,no\n"); }),
              AllOf(HasSubstr("new.csv: the model needs columns \"z\" and \"colour\""),
                    HasSubstr("\"color\"")));
}

TEST_F(Predicting, WithoutAHeaderTheyAreMatchedByPosition) {
  options.target = "3";
  const Model model = trained(generate("", 200, mixed_row));
  const Predictions expected = predict(model, "0.5,4000,red,no\n-1,6000,blue,yes\n");
  EXPECT_EQ(expected.rows, 2);
  EXPECT_THAT(expected.warnings, IsEmpty());
  EXPECT_EQ(predict(model, "0.5,4000,no\n-1,6000,yes\n").probabilities, expected.probabilities);
  EXPECT_THAT(error_from([&] { predict(model, "0.5,4000\n1,2\n"); }),
              HasSubstr("found 2 columns, but the model was trained on 4"));
  EXPECT_THAT(
      warned(predict(model, "a,b,c\n0.5,4000,no\n").warnings, "columns_matched_by_position"),
      HasSubstr("training file had no header"));
}

TEST_F(Predicting, UnseenCategoriesAndMissingValuesWorkAndAreReported) {
  const Predictions predictions =
      predict(trained(), "x,z,colour\n1,5000,red\n1,5000,mauve\n,,\n1e300,-1e300,Rot\n");
  ASSERT_EQ(predictions.rows, 4);
  for (std::size_t row = 0; row < 4; ++row)
    EXPECT_NEAR(predictions.probabilities[2 * row] + predictions.probabilities[2 * row + 1], 1,
                1e-6);
  EXPECT_THAT(warned(predictions.warnings, "unseen_categories"),
              AllOf(HasSubstr("line 3"), HasSubstr("\"mauve\""), HasSubstr("2 rows")));
  EXPECT_THAT(warned(predictions.warnings, "unexpected_missing_values"),
              HasSubstr("line 4: column \"z\""));
}

TEST_F(Predicting, AFewRowsAreReadAsTheTrainingFileWas) {
  const Model model = trained(generate("amount;day;y", 100, [](Random& random) {
    return fmt::format("{},{:02};{:02}/{:02}/2024;{}", random.below(3), random.below(100),
                       1 + random.below(12), 1 + random.below(28), random.below(2));
  }));
  EXPECT_EQ(predict(model, "amount;day\n1,250;03/04/2024\n").probabilities,
            predict(model, "amount,day\n1.25,2024-03-04\n").probabilities);
}

TEST_F(Predicting, TrainingSettlesNoDoubtOfAnotherKindOfFile) {
  const Model model = trained(generate("amount,day,y", 100, [](Random& random) {
    return fmt::format("{:.2f},2024-03-{:02},{}", random.uniform(0, 9), 1 + random.below(28),
                       random.below(2));
  }));
  const Predictions predictions = predict(model, "amount;day\n1,250;04/03/2024\n");
  EXPECT_EQ(predictions.probabilities,
            predict(model, "amount,day\n1.25,2024-03-04\n").probabilities);
  EXPECT_THAT(warned(predictions.warnings, "ambiguous_decimal"), HasSubstr("amount"));
  EXPECT_THAT(warned(predictions.warnings, "ambiguous_date"), HasSubstr("day"));
}

TEST_F(Predicting, AChangeOfFormatIsReported) {
  const Model model = trained(generate("share,day,y", 100, [](Random& random) {
    return fmt::format("{}%,03/{:02}/2024,{}", random.below(100), 1 + random.below(28),
                       random.below(2));
  }));
  EXPECT_THAT(predict(model, "share,day\n80%,03/04/2024\n").warnings, IsEmpty());
  EXPECT_THAT(warned(predict(model, "share,day\n0.8,25/03/2024\n").warnings, "format_changed"),
              AllOf(HasSubstr("has no percent signs"),
                    HasSubstr("read day-first, but month-first in training")));
}

TEST_F(Predicting, TimesOfDayInPlaceOfDatesAreReportedAndSoIsTheReverse) {
  const auto trained_on = [&](const char* day) {
    return trained(generate("when,y", 100, [&](Random& random) {
      return fmt::format("{}{:02}:30,{}", day, random.below(24), random.below(2));
    }));
  };
  const auto change = [&](const Model& model, const char* cell) {
    return warned(predict(model, fmt::format("when\n{}\n", cell)).warnings, "format_changed");
  };
  const Model of_dates = trained_on("2024-03-04 ");
  const Model of_times = trained_on("");
  EXPECT_EQ(change(of_dates, "2024-03-04 09:30"), "");
  EXPECT_EQ(change(of_times, "09:30"), "");
  EXPECT_THAT(change(of_dates, "09:30"), HasSubstr("has times of day alone, but had dates"));
  EXPECT_THAT(change(of_times, "2024-03-04 09:30"), HasSubstr("has dates, but had times of day"));
}

TEST_F(Predicting, TheSpellingsOfMissingAreThoseOfTraining) {
  options.read.missing = std::vector<std::string>{"-999"};
  trained(mixed_table(100) + "-999,1,red,no\n").save(scratch.path("model"));
  const Model model = Model::load(scratch.path("model"));
  EXPECT_EQ(predict(model, "x,z,colour\n-999,1,red\n").probabilities,
            predict(model, "x,z,colour\n,1,red\n").probabilities);
}

TEST_F(Predicting, TheFirstRulesDropNoRowWithoutAWord) {
  options.read.rules = 1;
  const Model model = trained();
  EXPECT_EQ(predict(model, "x,z,colour\n-,-,red\n1,2,red\n3,4,red\n").rows, 3);
  EXPECT_THAT(warned(predict(model, "x,z,colour\n1,2,red\n,,\n").warnings, "empty_rows_skipped"),
              HasSubstr("at the end"));
  EXPECT_THAT(warned(predict(model, ",,\n1,2,red\n").warnings, "empty_rows_skipped"),
              HasSubstr("at the start"));
}

TEST_F(Predicting, KeysAreCategoriesInAnySpelling) {
  const Model model = trained(generate("store_id,y", 100, [](Random& random) {
    return fmt::format("{},{}", random.below(5), random.below(2));
  }));
  EXPECT_EQ(model.summary().columns[0].kind, ColumnKind::category);
  const Predictions predictions = predict(model, "store_id\n1.0\n3.0\n");
  EXPECT_THAT(predictions.warnings, IsEmpty());
  EXPECT_EQ(predictions.probabilities, predict(model, "store_id\n1\n3\n").probabilities);
}

TEST_F(Predicting, ValuesKeepTheirSignAndATrendHasAnEnd) {
  const Model model = train_on(generate("x,y", 100, [](Random& random) {
                        const double x = random.uniform(0, 10);
                        return fmt::format("{:.2f},{:.2f}", x, x < 0.5 ? 0 : x);
                      })).model;
  EXPECT_GE(predict(model, "x\n-1000\n").values[0], 0);
  EXPECT_NEAR(predict(model, "x\n1000\n").values[0], 40, 2);
}

TEST_F(Predicting, AHeaderAloneGivesNoRows) {
  EXPECT_EQ(predict(trained(), "x,z,colour\n").rows, 0);
}

TEST_F(Predicting, ManyBlocksGiveWhatOneRowDoes) {
  const Model model = trained();
  const Predictions many = predict(model, mixed_table(31000) + "0.5,4000,red,no\n");
  ASSERT_EQ(many.rows, 31001);
  EXPECT_EQ(many.probabilities.back(),
            predict(model, "x,z,colour\n0.5,4000,red\n").probabilities.back());
}

TEST_F(Predicting, EvaluationAgreesWithThePredictions) {
  const Model model = trained();
  const std::string table = "x,z,colour,y\n0.5,4000,red,no\n2,1,red,\n-1,6000,blue,yes\n";
  const auto probabilities = predict(model, table).probabilities;
  const Evaluation evaluation = evaluate(model, table);
  EXPECT_EQ(evaluation.rows, 2);
  EXPECT_NEAR(evaluation.scores.at("log_loss"), -std::log(probabilities[0] * probabilities[5]) / 2,
              1e-6);
  EXPECT_THAT(warned(evaluation.warnings, "rows_without_target"), HasSubstr("line 3"));
}

TEST_F(Predicting, EvaluationNeedsKnownLabels) {
  const Model model = trained();
  EXPECT_THAT(error_from([&] { evaluate(model, "x,z,colour,y\n1,2,red,no\n1,2,red,yes.\n"); }),
              AllOf(HasSubstr("line 3: the model never saw the label \"yes.\""),
                    HasSubstr("It knows \"no\" and \"yes\"")));
  EXPECT_THAT(error_from([&] { evaluate(model, "x,z,colour\n1,2,red\n"); }),
              HasSubstr("the target, column \"y\", is not in the file"));
}

TEST_F(Predicting, ANumericLabelIsKnownInAnotherSpelling) {
  const Model model = trained("x,y\n1.5,0\n2,1\n7,0\n4,1\n5,1\n");
  EXPECT_EQ(evaluate(model, "x,y\n1,0.0\n2,1.0\n").scores,
            evaluate(model, "x,y\n1,0\n2,1\n").scores);
}

}  // namespace
}  // namespace sprat::test
