#include <algorithm>
#include <cmath>
#include <functional>

#include "fixture.h"
#include "store/model_file.h"
#include "tune/trials/validation_plan.h"

namespace sprat::test {
namespace {

using testing::HasSubstr;

Model model_of(const tuning::Tuned& tuned) {
  return Model(std::make_shared<ModelData>(tuned.model));
}

/// Runs batches one at a time, last first, and lets a test see or change their results.
class Meddler final : public tuning::Runner {
 public:
  tuning::Capacity begin(const tuning::SearchData& given, const tuning::TrialBatch& /*typical*/,
                         std::optional<double> /*deadline*/, Context& context) override {
    shared = &given;
    context_ = &context;
    return {workers, false, "cpu"};
  }

  void run(std::span<const tuning::TrialBatch> batches, std::optional<double> /*deadline*/,
           FunctionRef<void(std::size_t, tuning::BatchResult)> finished,
           FunctionRef<void()> waiting) override {
    for (std::size_t index = batches.size(); index-- > 0;) {
      tuning::BatchResult result =
          tuning::run_batch(*shared, batches[index], std::nullopt, *context_);
      meddle(batches[index], result);
      finished(index, std::move(result));
      waiting();
    }
  }

  std::size_t workers = 5;
  const tuning::SearchData* shared = nullptr;
  std::function<void(const tuning::TrialBatch&, tuning::BatchResult&)> meddle =
      [](const tuning::TrialBatch&, tuning::BatchResult&) {};

 private:
  Context* context_ = nullptr;
};

class StopAfter final : public Observer {
 public:
  explicit StopAfter(std::size_t reports) : left_(reports) {}
  void on_search(const SearchProgress& /*progress*/) override { left_ -= left_ > 0 ? 1 : 0; }
  bool should_stop() override { return left_ == 0; }

 private:
  std::size_t left_;
};

TEST_F(Tuning, LearnsAndItsScoreHoldsOnNewRows) {
  options.hidden = {16, 16};
  options.epochs = 12;
  options.trials = 4;
  const tuning::Tuned tuned = tune_on(mixed_table(600));
  const TuneReport& report = tuned.report;
  const double fresh =
      model_of(tuned).evaluate(scratch.write("new.csv", mixed_table(1000, 1))).scores["log_loss"];
  EXPECT_LT(fresh, 0.5);
  EXPECT_NEAR(report.validation_loss, fresh, 4 * report.validation_error);
  EXPECT_NEAR(report.constant_loss, std::log(2), 0.02);
  EXPECT_EQ(report.members, 4);
}

TEST_F(Tuning, LaterRoundsHaveFewerTrialsAndMoreFolds) {
  options.trials = 24;
  const TuneReport report = tune_on(mixed_table(60)).report;
  ASSERT_EQ(report.trials.size(), 24);
  EXPECT_TRUE(std::ranges::is_sorted(report.trials, {}, [](const Trial& trial) {
    return std::pair(-static_cast<int>(trial.round), trial.loss);
  }));
  EXPECT_EQ(report.trials.front().round, 3);
  EXPECT_GT(report.trials.front().folds, report.trials.back().folds);
  EXPECT_GT(std::ranges::count(report.trials, 1U, &Trial::round), 12);
  double total = 0;
  for (const Trial& trial : report.trials) {
    total += trial.weight;
    EXPECT_TRUE(trial.round == 3 || (trial.weight == 0 && trial.number != 1));
  }
  EXPECT_NEAR(total, 1, 1e-12);
}

TEST_F(Tuning, ACountOfTrialsGivesOneModelWhereverAndInWhateverOrderTheyRun) {
  options.trials = 12;
  const std::string table = mixed_table(60);
  const std::string usual = store::serialize_model(tune_on(table).model);
  Meddler meddler;
  EXPECT_TRUE(store::serialize_model(tune_on(table, meddler).model) == usual);
  options.threads = 1;
  EXPECT_TRUE(store::serialize_model(tune_on(table).model) == usual);
  options.seed = 1;
  EXPECT_FALSE(store::serialize_model(tune_on(table).model) == usual);
}

TEST_F(Tuning, WhatIsPredictedForTheRowsSetAsideChangesTheScoreAlone) {
  const std::string table = mixed_table(60);
  const tuning::Tuned honest = tune_on(table);
  Meddler meddler;
  meddler.meddle = [](const tuning::TrialBatch& /*batch*/, tuning::BatchResult& result) {
    for (tuning::TrialOutput& finish : result.entries) {
      for (Outputs& outputs : finish.set_aside) std::ranges::fill(outputs, 0);
    }
  };
  const tuning::Tuned blind = tune_on(table, meddler);
  EXPECT_TRUE(store::serialize_model(blind.model) == store::serialize_model(honest.model));
  EXPECT_NEAR(blind.report.validation_loss, std::log(2), 1e-9);
  EXPECT_GT(std::abs(honest.report.validation_loss - std::log(2)), 1e-6);
}

TEST_F(Tuning, NoiseIsNotTakenForASignal) {
  options.trials = 12;
  const TuneReport report = tune_on(generate("a,b,y", 200, [](Random& random) {
                              return fmt::format("{},{},{}", random.normal(), random.normal(),
                                                 1e6 + 50 * random.normal());
                            })).report;
  EXPECT_EQ(report.metric, "rmse");
  EXPECT_NEAR(report.constant_loss, 50, 15);
  EXPECT_THAT(warned(report.warnings, "no_better_than_baseline"), HasSubstr("next to nothing"));
}

TEST_F(Tuning, DivergedTrialsComeLastAndWeighNothing) {
  Meddler meddler;
  meddler.meddle = [](const tuning::TrialBatch& batch, tuning::BatchResult& result) {
    for (std::size_t entry = 0; entry < batch.entries.size(); ++entry) {
      if (batch.entries[entry].recipe.smoothness >= 0.9) result.entries[entry] = {};
    }
  };
  const tuning::Tuned tuned = tune_on(mixed_table(60), meddler);
  EXPECT_TRUE(tuned.report.trials.front().loss);
  EXPECT_FALSE(tuned.report.trials.back().loss);
  for (const Trial& trial : tuned.report.trials) {
    EXPECT_EQ(trial.loss.has_value(), trial.recipe.smoothness < 0.9);
    EXPECT_TRUE(trial.loss || trial.weight == 0);
  }

  meddler.meddle = [](const tuning::TrialBatch& /*batch*/, tuning::BatchResult& result) {
    std::ranges::fill(result.entries, tuning::TrialOutput());
  };
  EXPECT_THAT(error_from([&] { tune_on(mixed_table(60), meddler); }),
              HasSubstr("diverged in every trial"));
}

TEST_F(Tuning, AStopAtAnyPointKeepsAModelThatPredicts) {
  options.trials = 4;
  const std::string table = mixed_table(40);
  Meddler meddler;
  StopAfter at_once(1);
  EXPECT_THAT(error_from([&] { tune_on(table, meddler, &at_once); }), HasSubstr("interrupted"));

  options.keep_best_on_stop = true;
  std::size_t reports = 1;
  for (;; ++reports) {
    StopAfter stop(reports);
    const tuning::Tuned tuned = tune_on(table, meddler, &stop);
    EXPECT_TRUE(std::isfinite(tuned.report.validation_loss));
    const Model saved(
        std::make_shared<ModelData>(store::parse_model(store::serialize_model(tuned.model), "")));
    EXPECT_EQ(saved.predict(scratch.path("train.csv")).rows, 40);
    if (!tuned.report.interrupted) break;
  }
  EXPECT_GT(reports, 8);
}

TEST_F(Tuning, ATimeLimitThatHasPassedStillGivesAModel) {
  options.trials.reset();
  options.time_limit = 1e-6;
  Recorder recorder;
  const tuning::Tuned tuned = tune_on(mixed_table(60), &recorder);
  EXPECT_EQ(tuned.report.trials.size(), 1);
  EXPECT_EQ(model_of(tuned).predict(scratch.path("train.csv")).rows, 60);
  EXPECT_THAT(recorder.notes, HasSubstr("leaves no room"));
}

TEST_F(Tuning, ATableLargerThanMemoryIsSearchedOnASampleAndRefittedOnAllOfIt) {
  options.memory = 8 << 20;
  options.threads = 1;
  options.trials = 3;
  options.hidden = {16, 16};
  const tuning::Tuned tuned = tune_on(mixed_table(30000));
  EXPECT_EQ(tuned.report.rows, 30000);
  EXPECT_LT(tuned.report.validation_rows, 1000);
  const double fresh =
      model_of(tuned).evaluate(scratch.write("new.csv", mixed_table(1000, 1))).scores["log_loss"];
  EXPECT_LT(fresh, 0.35);
  EXPECT_NEAR(tuned.report.validation_loss, fresh, 4 * tuned.report.validation_error);
}

TEST_F(Tuning, AStopDuringTheRefitOnAStreamKeepsAWholeModel) {
  /// Once the search has made its reports, asks to stop after so many more questions.
  struct LateStop final : Observer {
    void on_search(const SearchProgress& /*progress*/) override { ++reports; }
    bool should_stop() override { return reports >= all_reports && ++questions > patience; }
    std::size_t all_reports = SIZE_MAX, patience = 0, reports = 0, questions = 0;
  };
  options.memory = 2 << 20;
  options.threads = 1;
  options.trials = 3;
  options.keep_best_on_stop = true;
  const std::string table = mixed_table(8000);
  Meddler meddler;
  LateStop unbroken;
  // A stream leaves few rows for the score.
  ASSERT_LT(tune_on(table, meddler, &unbroken).report.validation_rows, 500);

  for (const std::size_t patience : {1, 2, 4}) {
    LateStop stop;
    stop.all_reports = unbroken.reports;
    stop.patience = patience;
    const tuning::Tuned tuned = tune_on(table, meddler, &stop);
    EXPECT_EQ(tuned.report.interrupted, stop.questions > patience);
    EXPECT_TRUE(tuned.report.interrupted || patience > 1);
    EXPECT_TRUE(std::isfinite(tuned.report.validation_loss));
    double weight = 0;
    for (const Bag& bag : tuned.model.bags) weight += bag.weight;
    EXPECT_NEAR(weight, 1, 1e-6);
  }
}

TEST_F(Tuning, WithGroupsTheScoreGetsNothingForKnowingAGroup) {
  // A patient's rows share a label that is pure chance, and a number that gives the patient away.
  const std::string table = generate("patient,mark,y", 600, [](Random& random) {
    const std::uint64_t patient = random.below(60);
    return fmt::format("p{0},m{0},{1}", patient, scramble(patient) % 2);
  });
  options.epochs = 10;
  options.trials = 2;
  EXPECT_LT(tune_on(table).report.validation_loss, 0.2);
  options.group_column = "patient";
  EXPECT_GT(tune_on(table).report.validation_loss, 0.55);
}

TEST_F(Tuning, WithTimesTheLatestRowsAreSetAside) {
  std::size_t day = 0;
  options.time_column = "day";
  const training::Prepared prepared = prepared_from(generate("day,x,y", 120, [&](Random& random) {
    return fmt::format("{},{},{}", 500 - day++, random.normal(), random.normal());
  }));
  const tuning::ValidationPlan validation = tuning::plan_validation(prepared, 0);
  const std::vector<RowIndex>& set_aside = validation.shared.set_aside;
  EXPECT_EQ(set_aside.back() + 1, set_aside.size());
  for (const tuning::MemberRows& split :
       std::span(validation.shared.splits).first(validation.trial_splits)) {
    EXPECT_GT(split.held_out.front(), set_aside.back());
    EXPECT_GT(split.rows.front(), split.held_out.back());
  }
}

TEST_F(Tuning, RefusesWhatItCannotDo) {
  EXPECT_THAT(error_from([&] { tune_on(mixed_table(19)); }), HasSubstr("19 rows are too few"));
  options.trials = 0;
  EXPECT_THAT(error_from([&] { tune_on(mixed_table(60)); }), HasSubstr("--trials must be"));
  options.cv = 3;
  EXPECT_THAT(error_from([&] { tune_on(mixed_table(60)); }), HasSubstr("--cv is for"));
}

}  // namespace
}  // namespace sprat::test
