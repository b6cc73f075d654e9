// Training on, predicting and scoring tables that do not fit in memory.
#include "train/streaming.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "fixture.h"
#include "store/model_file.h"
#include "support/empty_cache.h"
#include "train/fit.h"
#include "train/recipe.h"

namespace sprat::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

class Streaming : public Training {
 protected:
  /// A run's parts. Its budget bounds the rows alone, so that tables can be small.
  struct Run {
    Run(const std::string& text, const TrainOptions& options, std::size_t memory)
        : context(options, nullptr) {
      context.pin_memory(memory);
      prepared = training::prepare({"t.csv", text}, training::prepare_options(options), context);
      plan = training::make_plan(prepared, options, context);
    }

    Context context;
    training::Prepared prepared;
    training::Plan plan;
  };

  training::Fitted fit_within(std::size_t memory, const std::string& text) {
    recorder = {};
    Context context(options, &recorder);
    context.pin_memory(memory);
    training::Fitted fitted = training::fit({"t.csv", text}, options, context);
    EXPECT_EQ(recorder.notes.find("streamed from disk") != std::string::npos, memory < plenty);
    return fitted;
  }

  static constexpr std::size_t plenty = std::size_t{1} << 30;
  EmptyCache cache;
};

/// The first column is the row's number, and the label is whether it is in the second half.
std::string numbered_rows(std::size_t rows) {
  std::size_t row = 0;
  return generate("n,y", rows, [&](Random&) {
    const std::size_t own = row++;
    return fmt::format("{},{:d}", own, 2 * own >= rows);
  });
}

/// The first input of each row of one epoch, in order.
std::vector<float> epoch_of(const training::Plan& plan, std::size_t epoch) {
  const training::RowStream& stream = *plan.stream;
  const std::size_t windows = plan.steps_per_epoch() / stream.steps_per_window(plan.job);
  Dataset window(plan.job.members[0].rows.size(), stream.shape());
  std::vector<float> firsts;
  for (std::size_t index = epoch * windows; index < (epoch + 1) * windows; ++index) {
    stream.fill(plan.job, index, window);
    for (std::size_t row = 0; row < window.rows(); ++row) firsts.push_back(window.row(row)[0]);
  }
  return firsts;
}

TEST_F(Streaming, EachEpochHasEveryRowInANewOrder) {
  options.plain = true;
  for (const auto& [rows, batch] : {std::pair{3001, 7}, {4096, 32}, {9000, 1}, {5003, 500}}) {
    options.batch_size = batch;
    const Run run(numbered_rows(rows), options, 40'000);
    ASSERT_TRUE(run.plan.stream);
    std::vector<float> first = epoch_of(run.plan, 0);
    EXPECT_NE(first, epoch_of(run.plan, 1));
    EXPECT_LT(first.size(), 1.15 * rows);

    // The table is sorted, yet any stretch of an epoch is like the whole.
    for (std::size_t start = 0; start + 300 <= first.size(); start += 300) {
      const double sum = std::accumulate(&first[start], &first[start] + 300, 0.0);
      EXPECT_NEAR(sum / 300 / rows, 0.5, 0.08);
    }
    first.resize(rows);
    std::ranges::sort(first);
    std::vector<float> all(rows);
    std::iota(all.begin(), all.end(), 0.0F);
    EXPECT_EQ(first, all);
  }
}

TEST_F(Streaming, HeldOutRowsAreNeverTrainedOn) {
  options.keep = {"n"};
  options.batch_size = 16;
  for (const bool shuffle : {true, false}) {
    options.shuffle = shuffle;
    const Run run(numbered_rows(3000), options, 100'000);
    const training::RowStream& stream = *run.plan.stream;
    std::set<float> seen;
    Dataset window(run.plan.job.members[0].rows.size(), 1);
    for (std::size_t index = 0; index < 3000 / window.rows() + 2; ++index) {
      stream.fill(run.plan.job, index, window);
      for (std::size_t row = 0; row < window.rows(); ++row) seen.insert(window.row(row)[0]);
    }
    EXPECT_EQ(seen.size(), stream.rows());
    double positives = 0;
    for (const Member& member : run.plan.job.members) {
      for (const RowIndex row : member.held_out) {
        EXPECT_TRUE(seen.insert(run.prepared.data.row(row)[0]).second);
        positives += run.prepared.data.target(row);
      }
    }
    EXPECT_EQ(seen.size(), 3000);
    EXPECT_NEAR(positives / static_cast<double>(run.prepared.reserved), 0.5, 0.12);
  }
}

TEST_F(Streaming, InFileOrderEveryStepIsThatOfATableInMemory) {
  options = {};
  options.plain = true;
  options.hidden = {8};
  options.lr = 1e-4;
  options.epochs = 3;
  options.shuffle = false;
  const std::string text = generate("a,b,y", 3001, [](Random& random) {
    const double a = random.normal();
    return fmt::format("{:.3f},{},{:.3f}", a, random.below(2) == 0 ? "u" : "v", a * a);
  });
  fit_within(plenty, text);
  const std::vector<double> expected = recorder.losses;
  fit_within(30'000, text);
  EXPECT_THAT(recorder.losses, Pointwise(DoubleNear(1e-5), expected));
}

TEST_F(Streaming, EncodingsLabelsAndWarningsComeFromAllRows) {
  be_brief();
  options.weight_column = "w";
  options.balance_classes = true;
  std::size_t row = 0;
  const std::string text =
      generate("x,store_id,day,kind,w,y", 4000,
               [&](Random& random) {
                 ++row;
                 return fmt::format("{:.3f},{},2024-{:02}-{},{},{},{}", random.normal(), row / 300,
                                    1 + row % 12, 10 + row % 17, row % 2 == 0 ? "a" : "b",
                                    random.below(4), row % 700 == 0 ? "" : std::to_string(row % 3));
               }) +
      "oops,99,2025-01-01,late,1,7\n40,99,2025-01-01,late,1,7\n";
  for (const bool plain : {false, true}) {
    options.plain = plain;
    training::Fitted whole = fit_within(plenty, text);
    training::Fitted streamed = fit_within(80'000, text);
    EXPECT_THAT(streamed.model.target.labels, ElementsAre("0", "1", "2", "7"));
    EXPECT_EQ(streamed.report.rows, whole.report.rows);
    for (const char* code : {"stray_values", "rows_without_target"})
      EXPECT_EQ(warned(streamed.report.warnings, code), warned(whole.report.warnings, code));
    EXPECT_THAT(warned(streamed.report.warnings, "stray_values"), HasSubstr("line 4002"));
    streamed.model.bags = whole.model.bags;
    streamed.model.mean_input = whole.model.mean_input;              // It is of a sample.
    streamed.model.encoding.crosses = whole.model.encoding.crosses;  // They need more memory.
    store::save_model(whole.model, scratch.path("whole"));
    store::save_model(streamed.model, scratch.path("streamed"));
    EXPECT_EQ(read_file(scratch.path("streamed")), read_file(scratch.path("whole")));
  }
}

TEST_F(Streaming, ATableSortedByItsLabelTrainsAsWell) {
  options = {};
  options.hidden = {32};
  options.batch_size = 32;
  options.epochs = 4;
  options.members = 2;
  Random random(1);
  std::array<std::string, 2> halves = {"x,z,colour,y\n"};
  for (int row = 0; row < 8000; ++row) {
    const std::string line = mixed_row(random);
    halves[line.ends_with("yes")] += line + "\n";
  }
  const auto accuracy = [&](std::size_t memory) {
    const Model model(std::make_shared<ModelData>(fit_within(memory, halves[0] + halves[1]).model));
    return evaluate(model, mixed_table(3000, 2)).scores.at("accuracy");
  };
  const double in_memory = accuracy(plenty);
  EXPECT_GT(in_memory, 0.88);
  EXPECT_GT(accuracy(100'000), in_memory - 0.015);
}

TEST_F(Streaming, NeitherThreadsNorCallsNorARestoreChangeAStep) {
  options = {};
  options.hidden = {8};
  options.batch_size = 16;
  options.members = 3;
  const std::string text = mixed_table(3000);
  const std::vector<float> schedule(400, 1);
  options.threads = 1;
  Run first(text, options, 60'000);
  const auto unbroken =
      training::make_trainer(first.plan, first.prepared.data, first.context.backend());
  std::vector<double> expected(3 * schedule.size());
  unbroken->run(schedule, expected);

  options.threads = 3;
  Run second(text, options, 60'000);
  std::vector<MemberState> states;
  for (std::size_t done = 0, count = 1; done < schedule.size(); done += count, count += 13) {
    count = std::min(count, schedule.size() - done);
    const auto trainer =
        training::make_trainer(second.plan, second.prepared.data, second.context.backend());
    if (done > 0) trainer->restore(done, states);
    std::vector<double> losses(3 * count);
    trainer->run(std::span(schedule).first(count), losses);
    states.clear();
    for (std::size_t member = 0; member < 3; ++member) {
      EXPECT_THAT(std::span(losses).subspan(member * count, count),
                  testing::ElementsAreArray(&expected[member * schedule.size() + done], count));
      states.push_back(trainer->state(member));
    }
  }
}

TEST_F(Streaming, WhatNeedsAllRowsAtOnceIsRefusedByName) {
  be_brief();
  const std::string text = mixed_table(3000);
  const auto refusal = [&](std::size_t memory) {
    return error_from([&] { fit_within(memory, text); });
  };
  EXPECT_THAT(refusal(5000), HasSubstr("3,000 rows of 3 inputs would need"));
  options.batch_size = 2000;
  EXPECT_THAT(refusal(60'000), HasSubstr("smaller --batch-size"));
  options.group_column = "colour";
  EXPECT_THAT(refusal(60'000), HasSubstr("since --group-column holds them all"));
}

/// A wide table, so that its columns go to disk within a budget that still holds its encoded rows.
TEST_F(Streaming, RowKeysAreTheSameThoughTheColumnsAreOnDisk) {
  std::string header = "group,time";
  for (int column = 0; column < 100; ++column) header += fmt::format(",x{}", column);
  const std::string text = generate(header + ",y", 500, [](Random& random) {
    std::string row = fmt::format("g{},{}", random.below(40), random.below(1000));
    for (int column = 0; column < 100; ++column) row += fmt::format(",{}", random.below(10));
    return fmt::format("{},{}", row, random.below(2));
  });
  options = {};
  options.members = 1;
  options.group_column = "group";
  options.time_column = "time";
  const Run whole(text, options, plenty);
  const Run tight(text, options, 450'000);
  ThreadPool pool(1);
  const auto reader = table::Data("t.csv", text).open({}, pool, nullptr, table::Budget(450'000));
  ASSERT_TRUE(reader->read().columns[1].stored);
  EXPECT_EQ(tight.prepared.keys.groups, whole.prepared.keys.groups);
  EXPECT_EQ(tight.prepared.keys.times, whole.prepared.keys.times);
}

TEST_F(Streaming, GroupsStayApartThoughTheyAreTooManyToListAsCategories) {
  const auto table = [](std::size_t rows_per_group) {
    std::size_t row = 0;
    return generate("group,x,y", 20'000, [&](Random& random) {
      return fmt::format("g{},{},{}", row++ / rows_per_group, random.below(10), random.below(2));
    });
  };
  options = {};
  options.members = 1;
  options.group_column = "group";
  std::vector<std::uint32_t> expected(20'000);
  for (std::uint32_t row = 0; row < expected.size(); ++row) expected[row] = row / 2;
  EXPECT_EQ(Run(table(2), options, 5'000'000).prepared.keys.groups, expected);
  EXPECT_THAT(error_from([&] { const Run run(table(1), options, 5'000'000); }),
              HasSubstr("no room for the 20,000 groups in column \"group\""));
}

TEST_F(Streaming, ALimitBeyondTheMachinesMemoryIsNoLeaveToExhaustIt) {
  // One-hot, these rows take a terabyte.
  std::size_t row = 0;
  const std::string text = generate("name,y", 720'000, [&](Random& random) {
    return fmt::format("n{},{}", row++ / 2, random.below(2));
  });
  options.plain = true;
  options.memory = std::size_t{1} << 50;
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("720,000 rows of 360,000 inputs would need"),
                                   HasSubstr("the machine can spare")));
}

TEST_F(Streaming, PredictionsAndScoresAreThoseOfATableInMemory) {
  be_brief();
  const Model model = train_on(mixed_table(300)).model;
  // More unseen levels than there is room to list, and a known one only after them.
  std::size_t row = 0;
  const std::string path = scratch.write(
      "new.csv", generate("x,z,colour,y", 40'000, [&](Random& random) {
        ++row;
        return fmt::format("{:.3f},{},{},{}", random.normal(), row == 39'000 ? "" : "5000",
                           row < 39'990 ? fmt::format("c{}", row) : "blue",
                           row % 2 == 0 ? "yes" : "no");
      }));
  const Predictions whole = model.predict(path);
  const Options small = {.memory = 1 << 20};

  std::vector<float> probabilities;
  std::size_t blocks = 0;
  const Predictions summary = model.predict_in_blocks(
      path,
      [&](const Predictions& block) {
        ++blocks;
        probabilities.insert(probabilities.end(), block.probabilities.begin(),
                             block.probabilities.end());
      },
      small);
  EXPECT_GT(blocks, 1);
  EXPECT_EQ(summary.rows, 40'000);
  EXPECT_EQ(probabilities, whole.probabilities);
  for (const char* code : {"unseen_categories", "unexpected_missing_values"})
    EXPECT_THAT(warned(summary.warnings, code),
                AllOf(warned(whole.warnings, code), Not(IsEmpty())));

  const Evaluation exact = model.evaluate(path);
  const Evaluation streamed = model.evaluate(path, small);
  EXPECT_EQ(streamed.scores.at("log_loss"), exact.scores.at("log_loss"));
  EXPECT_NEAR(streamed.scores.at("auc"), exact.scores.at("auc"), 1e-3);
}

}  // namespace
}  // namespace sprat::test
