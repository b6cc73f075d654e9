// A run that is resumed, and one that may not be.
#include "store/checkpoint.h"

#include "backend/backend.h"
#include "store/model_file.h"
#include "store/safetensors/safetensors.h"
#include "support/backends.h"
#include "train/fit.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

using MakeBackend = std::function<std::unique_ptr<Backend>(ThreadPool&)>;

/// Keeps what a kill would have left at each step, and can ask for a stop.
class Witness final : public Recorder {
 public:
  void on_progress(const Progress& progress, std::span<const double> steps) override {
    Recorder::on_progress(progress, steps);
    step = progress.step;
    left.push_back(read_file(path));
  }
  bool should_stop() override { return step >= stop_at; }

  std::string path;
  std::size_t stop_at = SIZE_MAX;
  std::size_t step = 0;
  std::vector<std::string> left;
};

/// All of a result that does not depend on the clock or the threads.
std::string essence(const training::Fitted& fitted) {
  const TrainReport& report = fitted.report;
  const Validation scores = report.validation.value_or(Validation());
  return fmt::format("{} {} {} {} {} {} {} {} {}", report.steps, report.members, report.final_loss,
                     report.device, scores.model, scores.linear, scores.constant,
                     report.interrupted,
                     std::hash<std::string>()(store::serialize_model(fitted.model)));
}

class Resuming : public Training {
 protected:
  Resuming() {
    options.hidden = {5, 4};
    options.members = 2;
    options.epochs = 6;
    options.batch_size = 20;
    options.dropout = 0.1;
    options.threads = 1;
  }

  void be_plain() {
    options.plain = true;
    options.members.reset();
    options.epochs = 3;
  }

  training::Fitted run(const TrainOptions& chosen, Observer* observer = nullptr) const {
    Context context(chosen, observer);
    if (memory > 0) context.pin_memory(memory);
    if (backend) context.use(backend(context.pool()));
    return training::fit(scratch.write("train.csv", table), chosen, context);
  }

  /// Leaves a checkpoint at `path`, and returns the best model so far.
  training::Fitted stop_at(std::size_t step) const {
    TrainOptions first = options;
    first.checkpoint = path;
    first.checkpoint_every = 0;
    first.keep_best_on_stop = true;
    Witness witness;
    witness.stop_at = step;
    return run(first, &witness);
  }

  training::Fitted resume() {
    TrainOptions second = options;
    second.resume = path;
    return run(second, &recorder);
  }

  void edit(FunctionRef<void(store::Checkpoint&)> change) const {
    store::Checkpoint checkpoint = store::load_checkpoint(path);
    change(checkpoint);
    store::save_checkpoint(checkpoint, path);
  }

  void expect_exact_from_every(std::size_t stride) {
    Recorder whole;
    const std::string expected = essence(run(options, &whole));
    TrainOptions first = options;
    first.checkpoint = path;
    first.checkpoint_every = 0;
    Witness witness;
    witness.path = path;
    EXPECT_EQ(essence(run(first, &witness)), expected);
    witness.left.push_back(read_file(path));
    ASSERT_EQ(witness.left.size(), whole.losses.size() + 1);
    for (std::size_t step = 0; step < witness.left.size(); step += stride) {
      scratch.write("run.checkpoint", witness.left[step]);
      options.threads = 1 + step % 3;
      recorder = {};
      const training::Fitted resumed = resume();
      EXPECT_EQ(essence(resumed), expected) << "from step " << step;
      EXPECT_THAT(recorder.losses,
                  testing::ElementsAreArray(std::span(whole.losses).subspan(step)));
      EXPECT_EQ(warned(resumed.report.warnings, "inexact_resume"), "");
    }
  }

  std::string refusal_after(FunctionRef<void()> change) {
    const TrainOptions before = options;
    const std::string rows = table;
    change();
    std::string message = error_from([&] { resume(); });
    options = before;
    table = rows;
    return message;
  }

  std::string table = mixed_table(70);
  std::string path = scratch.path("run.checkpoint");
  MakeBackend backend;
  std::size_t memory = 0;  ///< Stands in for half of what is free.
};

TEST_F(Resuming, TheRecipeIsExactFromEveryStep) { expect_exact_from_every(1); }

TEST_F(Resuming, ARegressionIsExact) {
  options.target = "x";
  expect_exact_from_every(5);
}

TEST_F(Resuming, EveryOptimiserIsExactWithPlain) {
  be_plain();
  options.schedule = Schedule::cosine;
  options.lr = 1e-7;  // The second column is in the thousands.
  options.optimizer = Optimizer::adam;
  expect_exact_from_every(1);
  options.optimizer = Optimizer::adamw;
  expect_exact_from_every(5);
  options.optimizer = Optimizer::sgd;
  expect_exact_from_every(5);
  options.momentum = 0.9;
  expect_exact_from_every(5);
}

TEST_F(Resuming, MembersThatHoldNoRowsOutAreExact) {
  options.time_column = "z";
  options.members = 5;
  expect_exact_from_every(5);
  options.time_column.reset();
  be_plain();
  options.members = 3;
  options.lr = 1e-6;
  expect_exact_from_every(5);
}

TEST_F(Resuming, TheReferenceIsExact) {
  backend = [](ThreadPool&) { return make_reference_backend(); };
  options.knots = 3;
  expect_exact_from_every(7);
}

TEST_F(Resuming, AStreamIsExactWithinAndBetweenItsWindows) {
  table = mixed_table(3000);
  memory = 60000;
  options.batch_size = 100;
  options.epochs = 2;
  expect_exact_from_every(3);
  EXPECT_THAT(recorder.notes, HasSubstr("\nmemory "));
  be_plain();
  options.lr = 1e-6;
  expect_exact_from_every(7);
  EXPECT_THAT(recorder.notes, HasSubstr("\nmemory "));
}

TEST_F(Resuming, AStreamKeepsItsMemoryPlanAndKnowsAllItsRows) {
  table = mixed_table(3000) + "0.25,5000,blue,yes\n";
  options.batch_size = 100;
  options.epochs = 1;
  std::vector<std::string> devices = {"cpu"};
  for (const gpu::Adapter& adapter : usable_adapters()) devices.push_back(adapter.device.id);
  for (const std::string& device : devices) {
    options.device = device;
    memory = 60000;
    const std::string expected = essence(run(options));
    std::filesystem::remove(path);
    stop_at(11);
    memory = 0;
    EXPECT_EQ(essence(resume()), expected) << device;
  }
  EXPECT_THAT(refusal_after([&] { options.memory = 1 << 30; }),
              HasSubstr("--memory differs: the table was streamed within"));
  EXPECT_THAT(refusal_after([&] { table.replace(table.rfind("0.25,"), 4, "0.26"); }),
              HasSubstr("the data has other values"));
}

TEST_F(Resuming, EveryGpuIsExactAndIsTakenUpAgain) {
  for (const gpu::Adapter& adapter : usable_adapters()) {
    options.device = adapter.device.id;
    const std::string expected = essence(run(options));
    std::filesystem::remove(path);  // The last device's, which is further on.
    stop_at(10);
    options.device = "auto";
    EXPECT_EQ(essence(resume()), expected);
    EXPECT_THAT(recorder.notes, HasSubstr("as in the checkpoint"));
  }
}

TEST_F(Resuming, KeepsToAnOlderInstructionSet) {
  const cpu::InstructionSet oldest = cpu::instruction_sets().back();
  backend = [&](ThreadPool& pool) { return cpu::make_backend(pool, oldest, cpu::Engine::tiled); };
  const std::string expected = essence(run(options));
  stop_at(10);
  backend = nullptr;
  EXPECT_EQ(essence(resume()), expected);
}

TEST_F(Resuming, GoesOnWithAWarningOnAnotherKindOfMachine) {
  const training::Fitted unbroken = run(options);
  stop_at(10);
  edit([](store::Checkpoint& checkpoint) {
    checkpoint.device = "cuda:99";
    checkpoint.setup = {{"gpu", "GTX 1050 Ti"}};
  });
  const training::Fitted resumed = resume();
  EXPECT_THAT(
      warned(resumed.report.warnings, "inexact_resume"),
      AllOf(HasSubstr("on cuda:99 (GTX 1050 Ti), and the run goes on"), HasSubstr("on cpu")));
  EXPECT_EQ(store::serialize_model(resumed.model), store::serialize_model(unbroken.model));
}

TEST_F(Resuming, AnotherReleasesRecipeIsTakenOver) {
  options.hidden = {7};
  options.lr = 0.003;
  options.waves = 1;
  const std::string expected = essence(run(options));
  stop_at(10);
  options.hidden.reset();
  options.lr.reset();
  options.waves.reset();
  edit([](store::Checkpoint& checkpoint) {
    for (const char* flag : {"--hidden", "--lr", "--waves"}) checkpoint.flags.erase(flag);
  });
  EXPECT_EQ(essence(resume()), expected);
  edit([](store::Checkpoint& checkpoint) {
    checkpoint.release = "0.0.1";
    ++checkpoint.plan.split;
  });
  EXPECT_THAT(refusal_after([] {}), AllOf(HasSubstr("in another way"), HasSubstr("sprat 0.0.1")));
}

TEST_F(Resuming, OtherSettingsAreRefusedByName) {
  stop_at(4);
  const auto expect = [&](const char* clause, FunctionRef<void()> change) {
    EXPECT_THAT(refusal_after(change), HasSubstr(clause));
  };
  expect("--lr was not given and is now 0.5", [&] { options.lr = 0.5; });
  expect("--epochs was 6 and is now 7", [&] { options.epochs = 7; });
  expect("--hidden was 5,4 and is now 5", [&] { options.hidden = {5}; });
  expect("--seed was 0 and is now 1", [&] { options.seed = 1; });
  expect("--dropout was 0.1 and is now not given", [&] { options.dropout.reset(); });
  expect("--batch-size was 20", [&] { options.batch_size = 21; });
  expect("--members was 2", [&] { options.members = 3; });
  expect("--activation", [&] { options.activation = Activation::tanh; });
  expect("--optimizer", [&] { options.optimizer = Optimizer::sgd; });
  expect("--schedule", [&] { options.schedule = Schedule::constant; });
  expect("--weight-decay", [&] { options.weight_decay = 0.3; });
  expect("--no-shuffle", [&] { options.shuffle = false; });
  expect("--knots", [&] { options.knots = 3; });
  expect("--waves", [&] { options.waves = 1; });
  expect("--smoothness", [&] { options.smoothness = 7; });
  expect("--selection", [&] { options.selection = 1; });
  expect("--plain was not given and is now given", [&] { be_plain(); });
  expect("--positive", [&] { options.positive = "no"; });
  expect("--class-weights was not given and is now no=2", [&] { options.class_weights["no"] = 2; });
  expect("no longer include \"z\"", [&] { options.ignore = {"z"}; });
  expect(R"(the target was "y" and is now "colour")", [&] { options.target = "colour"; });
}

TEST_F(Resuming, AnotherSpellingOfTheSameSettingsIsNot) {
  const std::string expected = essence(run(options));
  stop_at(4);
  options.target = "4";
  options.activation = Activation::silu;
  EXPECT_EQ(essence(resume()), expected);
}

TEST_F(Resuming, AChangedInitFileIsRefused) {
  be_plain();
  options.hidden.emplace();
  options.ignore = {"z", "colour"};
  const auto start_from = [&](float weight) {
    store::TensorFile start;
    store::put_layer(start, "0", {{weight}, {0}});
    options.init = scratch.write("start", store::serialize_safetensors(start));
  };
  start_from(1);
  stop_at(4);
  EXPECT_THAT(refusal_after([&] { start_from(2); }), HasSubstr("--init was a file with"));
}

TEST_F(Resuming, OtherDataIsRefusedByName) {
  table += "0.5,9999,red,no\n0.25,5000,blue,yes\n";
  for (const bool plain : {false, true}) {
    if (plain) be_plain();
    stop_at(4);
    const auto replacing = [&](const std::string& from, const std::string& to) {
      return refusal_after([&] { table.replace(table.rfind(from), from.size(), to); });
    };
    EXPECT_THAT(replacing("0.25,5000,blue,yes\n", ""), HasSubstr("had 72 rows and now has 71"));
    EXPECT_THAT(replacing("0.25,", "0.2501,"), HasSubstr("other values in \"x\"."));
    EXPECT_THAT(replacing("9999", "9998"), HasSubstr("other values in \"z\"."));
    EXPECT_THAT(replacing("blue", "red"), HasSubstr("other values in \"colour\"."));
    EXPECT_THAT(replacing("yes", "no"), HasSubstr("other values in \"y\"."));
    EXPECT_THAT(replacing("x,z", "x,w"),
                HasSubstr("include \"z\"; the data's inputs now include \"w\""));
    EXPECT_THAT(
        replacing("0.5,9999,red,no\n0.25,5000,blue,yes", "0.25,5000,blue,yes\n0.5,9999,red,no"),
        HasSubstr("other values"));
  }
}

TEST_F(Resuming, AMissingFileIsAnErrorUnlessItIsAlsoTheOneToWrite) {
  EXPECT_THAT(refusal_after([] {}), HasSubstr("run.checkpoint: no such file"));
  const std::string expected = essence(run(options));
  options.checkpoint = path;
  EXPECT_EQ(essence(resume()), expected);
  EXPECT_THAT(recorder.notes, HasSubstr("does not exist yet"));
  recorder = {};
  EXPECT_EQ(essence(resume()), expected);
  EXPECT_THAT(recorder.losses, IsEmpty());
}

TEST_F(Resuming, AForgottenResumeCostsNoProgress) {
  stop_at(12);
  EXPECT_THAT(warned(stop_at(3).report.warnings, "checkpoint_ahead"), HasSubstr("12 steps"));
  EXPECT_EQ(store::load_checkpoint(path).state.done, 12);
  stop_at(13);
  EXPECT_EQ(store::load_checkpoint(path).state.done, 13);
  options.seed = 1;
  stop_at(3);
  EXPECT_EQ(store::load_checkpoint(path).state.done, 3);
}

TEST_F(Resuming, TheTimeLimitCoversAllSittings) {
  stop_at(4);
  edit([](store::Checkpoint& checkpoint) { checkpoint.state.seconds = 5000; });
  EXPECT_EQ(resume().report.steps, 24);
  options.time_limit = 4000;
  const TrainReport report = resume().report;
  EXPECT_EQ(report.steps, 5);
  EXPECT_GE(report.train_seconds, 5000);
  EXPECT_FALSE(report.interrupted);
}

TEST_F(Resuming, WithoutItsTimeLimitAShortenedRunGetsItsLengthBack) {
  stop_at(4);
  edit([](store::Checkpoint& checkpoint) { checkpoint.state.pace.steps = 9; });
  EXPECT_EQ(resume().report.steps, 24);
}

TEST_F(Resuming, AStopGivesTheBestModelSoFarAndDoesNotChangeTheRest) {
  const std::string expected = essence(run(options));
  for (const std::size_t step : {1, 7}) {
    const training::Fitted stopped = stop_at(step);
    EXPECT_TRUE(stopped.report.interrupted);
    EXPECT_EQ(stopped.report.steps, step);
    EXPECT_LT(stopped.report.validation.value_or(Validation{.model = INFINITY}).model, 1);
    EXPECT_THAT(warned(stopped.report.warnings, "interrupted"), HasSubstr(path + " in --resume"));
    EXPECT_EQ(essence(resume()), expected);
  }
}

TEST_F(Resuming, AStopThatIsAnErrorStillLeavesACheckpoint) {
  options.checkpoint = path;
  options.checkpoint_every = 1e9;
  options.epochs = 100000;
  Witness witness;
  witness.stop_at = 1;
  EXPECT_THAT(error_from([&] { run(options, &witness); }), HasSubstr("interrupted"));
  EXPECT_EQ(store::load_checkpoint(path).state.done, witness.step);
}

}  // namespace
}  // namespace sprat::test
