// Every run here is made up. test_compare.py has recorded ones.
#include "doctor/compare.h"

#include <gmock/gmock.h>

#include "report/doctor.h"

namespace sprat::doctor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Its loop starts after 2 s, on one of four cores.
Recording run_of(double steps, double loop, double batch_size = 64) {
  Recording run{.mode = "watch", .seconds = loop + 2};
  run.ending.kind = "exit";
  run.machine = {.cores = 4, .memory = 16e9};
  run.script = {.torch = "2.8.0", .loop_start = 2, .loop_end = loop + 2, .steps = steps};
  run.script.network.batch_size = batch_size;
  for (int i = 1; i <= 50; ++i)
    run.samples.push_back(
        {.time = run.seconds * i / 50, .cpu = 1, .memory = 1e9, .free_memory = 8e9});
  return run;
}

Recording with_column(Recording run, Column column, double value) {
  for (Sample& sample : run.samples) sample.*column = value;
  return run;
}

Recording ended_by(Recording run, const Ending& ending) {
  run.ending = ending;
  return run;
}

std::vector<std::string_view> codes_in(const Comparison& comparison) {
  std::vector<std::string_view> codes;
  codes.reserve(comparison.notes.size());
  for (const Note& note : comparison.notes) codes.push_back(note.code);
  return codes;
}

std::string words_for(const Recording& before, const Recording& after) {
  return as_text(report::ComparisonReport{{"a", before}, {"b", after}, compare(before, after), {}},
                 {});
}

TEST(Compare, AFewPercentIsNoClearChange) {
  const Recording before = run_of(1000, 20);
  EXPECT_EQ(compare(before, run_of(1000, 19.3)).verdict, Verdict::no_clear_change);
  EXPECT_EQ(compare(before, run_of(1000, 20.7)).verdict, Verdict::no_clear_change);
  EXPECT_THAT(words_for(before, run_of(1000, 16)), HasSubstr("is 25% faster, by steps a second."));
  EXPECT_THAT(words_for(before, run_of(1000, 25)), HasSubstr("is 20% slower, by steps a second."));
  EXPECT_THAT(words_for(before, run_of(1000, 5)), HasSubstr("is 4 times as fast"));
  EXPECT_THAT(codes_in(compare(before, run_of(1000, 5))), IsEmpty());
}

TEST(Compare, ShortRunsAndFewStepsNeedALargerChange) {
  EXPECT_EQ(compare(run_of(1000, 0.12), run_of(1000, 0.1)).verdict, Verdict::no_clear_change);
  EXPECT_EQ(compare(run_of(3, 12), run_of(3, 10)).verdict, Verdict::no_clear_change);
  EXPECT_EQ(compare(run_of(1000, 12), run_of(1000, 10)).verdict, Verdict::faster);
  EXPECT_EQ(compare(run_of(1000, 1), run_of(1000, 0.01)).verdict, Verdict::faster);
}

TEST(Compare, ALargerBatchIsJudgedByRows) {
  const Comparison result = compare(run_of(1000, 20, 32), run_of(125, 10, 256));
  EXPECT_EQ(result.verdict, Verdict::faster);
  EXPECT_EQ(result.basis, "rows_per_second");
  EXPECT_DOUBLE_EQ(result.speedup, 2);
  EXPECT_EQ(result.measure("steps_per_second").change, Measure::Change::none);
  EXPECT_EQ(result.measure("cpu_seconds_per_step").change, Measure::Change::none);
  EXPECT_THAT(codes_in(result), ElementsAre("batch_size_changed"));
}

TEST(Compare, RowsComeFromTheLoaderThatFeedsTheSteps) {
  Recording run = run_of(30, 10, 0);
  run.script.loaders = {{.rows = 5000, .batch_size = 10, .epochs = 10, .batches = 5000},
                        {.rows = 250, .batch_size = 100, .epochs = 10, .batches = 30}};
  const Comparison result = compare(run, run);
  EXPECT_EQ(result.measure("batch_size").after, 100);
  EXPECT_DOUBLE_EQ(*result.measure("rows_per_second").after, 250);
  run.script.loaders.pop_back();
  EXPECT_EQ(compare(run, run).measure("rows_per_second").after, std::nullopt);
}

TEST(Compare, WithoutABatchSizeTheArithmeticTellsALargerStepFromAShorterRun) {
  Recording before = run_of(1000, 20, 0);
  Recording after = run_of(250, 10, 0);
  EXPECT_EQ(compare(before, after).basis, "loop_seconds");
  EXPECT_THAT(codes_in(compare(before, after)), ElementsAre("step_changed"));
  before.script.model.operations = after.script.model.operations = 1e9;
  EXPECT_EQ(compare(before, after).verdict, Verdict::slower);
  EXPECT_THAT(codes_in(compare(before, after)), ElementsAre("length_changed"));
  after.script.model.operations = 4e9;
  EXPECT_EQ(compare(before, after).verdict, Verdict::faster);
  EXPECT_EQ(compare(before, ended_by(after, {"time_limit"})).verdict, Verdict::unknown);
}

TEST(Compare, RunsWithoutStepsAreJudgedByTheirLengthOnlyIfBothAreWhole) {
  Recording before = run_of(0, 20);
  Recording after = run_of(0, 9);
  before.script = after.script = {};
  EXPECT_EQ(compare(before, after).basis, "run_seconds");
  EXPECT_DOUBLE_EQ(compare(before, after).speedup, 2);
  EXPECT_THAT(codes_in(compare(before, after)), ElementsAre("no_steps"));
  EXPECT_EQ(compare(before, ended_by(after, {"time_limit"})).verdict, Verdict::unknown);
  EXPECT_EQ(compare(ended_by(before, {"gone"}), after).verdict, Verdict::unknown);
  after.mode = "block";
  EXPECT_EQ(compare(before, after).verdict, Verdict::unknown);
}

TEST(Compare, ARunThatWasCutShortKeepsItsRateButNotItsLength) {
  for (const Ending& ending : {Ending{"time_limit"}, {"signal", 130, "SIGINT"}, {"exit", 143}}) {
    const Comparison result = compare(run_of(1000, 20), ended_by(run_of(100, 2), ending));
    EXPECT_EQ(result.verdict, Verdict::no_clear_change);
    EXPECT_EQ(result.measure("run_seconds").change, Measure::Change::none);
    EXPECT_THAT(codes_in(result), ElementsAre("partial_run"));
  }
}

TEST(Compare, FailingComesBeforeSpeed) {
  const Recording slow = run_of(1000, 20);
  const Recording crashed = ended_by(run_of(1000, 2), {"exit", 1});
  EXPECT_EQ(compare(slow, crashed).verdict, Verdict::failed);
  EXPECT_EQ(compare(crashed, crashed).verdict, Verdict::failed);
  EXPECT_EQ(compare(crashed, slow).verdict, Verdict::fixed);
  EXPECT_EQ(compare(crashed, ended_by(slow, {"time_limit"})).verdict, Verdict::slower);
  EXPECT_THAT(words_for(slow, crashed), HasSubstr("b: failed with status 1 after 4.0 s."));
}

TEST(Compare, TrialsOfWorkersAreNoRunToJudge) {
  Recording tried = run_of(1000, 2);
  tried.mode = "try";
  const Comparison result = compare(run_of(1000, 20), tried);
  EXPECT_EQ(result.verdict, Verdict::unknown);
  EXPECT_THAT(codes_in(result), ElementsAre("no_training"));
}

TEST(Compare, OtherProgramsCanExplainOnlyTheSlowerRun) {
  const auto crowded = [](const Recording& run) {
    return with_column(with_column(run, &Sample::others, 3), &Sample::queued, 1);
  };
  EXPECT_EQ(compare(crowded(run_of(1000, 18)), run_of(1000, 10)).verdict, Verdict::no_clear_change);
  const Comparison despite = compare(run_of(1000, 18), crowded(run_of(1000, 10)));
  EXPECT_EQ(despite.verdict, Verdict::faster);
  EXPECT_FALSE(despite.doubt);
  EXPECT_THAT(codes_in(despite), ElementsAre("busy_machine"));
  EXPECT_THAT(words_for(crowded(run_of(1000, 50)), run_of(1000, 10)),
              HasSubstr("5 times as fast, by steps a second. But the machine was busier"));
}

TEST(Compare, ARunWithoutAProfileCannotShowThatALineWasCured) {
  Recording sampled = run_of(1000, 20);
  sampled.profile = {.frames = {{"train", "a.py", 1}}, .calls = {{0, 0, 20}}};
  EXPECT_THAT(codes_in(compare(sampled, run_of(1000, 20))), ElementsAre("one_profile"));
  EXPECT_THAT(codes_in(compare(sampled, sampled)), IsEmpty());
}

TEST(Compare, AnotherMachineIsInTheVerdict) {
  Recording after = run_of(1000, 5);
  after.machine.cores = 16;
  const std::string words = words_for(run_of(1000, 20), after);
  EXPECT_THAT(words, HasSubstr("as fast, by steps a second. But the machines differ.\n"));
  EXPECT_THAT(words, HasSubstr("The cores went from 4 to 16."));
}

TEST(Compare, ACureForMemoryIsInTheVerdict) {
  const Recording after = run_of(1000, 20);
  const Recording before = with_column(after, &Sample::memory, 4e9);
  EXPECT_EQ(compare(before, after).measure("peak_memory").change, Measure::Change::better);
  EXPECT_THAT(words_for(before, after), HasSubstr("But peak memory"));
}

/// "12>14" for a finding that stayed and moved, "12>" for one that went, ">14" for one that came.
std::vector<std::string> moves(const std::vector<Finding>& before,
                               const std::vector<Finding>& after) {
  const auto line = [](const std::optional<Finding>& finding) {
    return finding ? std::to_string(static_cast<int>(finding->place.line)) : "";
  };
  std::vector<std::string> result;
  for (const FindingPair& pair : match_findings(before, after))
    result.push_back(line(pair.before) + ">" + line(pair.after));
  return result;
}

Finding found_at(double line, const char* code, const char* file = "a.py",
                 const char* cause = "slow") {
  return {.cause = cause, .place = {file, line, code}};
}

TEST(MatchFindings, ByCodeAndNotByNumber) {
  EXPECT_THAT(moves({found_at(10, "save(model)"), found_at(12, "plot(losses)")},
                    {found_at(10, "plot(losses)"), found_at(20, "gc.collect()")}),
              ElementsAre("10>", ">20", "12>10"));
  EXPECT_THAT(moves({found_at(10, "save(model)")}, {found_at(30, "save(model)", "cured.py")}),
              ElementsAre("10>30"));
  EXPECT_THAT(moves({found_at(10, "save(model)")}, {found_at(10, "save(model)", "a.py", "other")}),
              ElementsAre("10>", ">10"));
}

TEST(MatchFindings, AnEditedLineIsStillTheSameFinding) {
  EXPECT_THAT(moves({found_at(10, "loader = DataLoader(data, num_workers=8)")},
                    {found_at(14, "loader = DataLoader(data, num_workers=4, pin_memory=True)")}),
              ElementsAre("10>14"));
  EXPECT_THAT(moves({found_at(10, "np.savez(path, **w)")}, {found_at(10, "torch.save(model, f)")}),
              ElementsAre("10>10"));
  EXPECT_THAT(moves({found_at(0, "", "")}, {found_at(7, "total += loss")}), ElementsAre("0>7"));
}

TEST(MatchFindings, OfTwinLinesTheNearerStays) {
  EXPECT_THAT(moves({found_at(10, "log(x)"), found_at(50, "log(x)")}, {found_at(48, "log(x)")}),
              ElementsAre("10>", "50>48"));
}

}  // namespace
}  // namespace sprat::doctor
