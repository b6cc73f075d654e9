// Every trace here is SYNTHETIC: made up for what needs a GPU, swap or many cores.
// test_replay.py has the ones that were recorded.
#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "doctor/diagnose.h"
#include "doctor/recording_json.h"
#include "doctor/timeline.h"
#include "report/doctor/translator.h"

namespace sprat::doctor {
namespace {

constexpr double gibibyte = 1 << 30;

void each_sample(Recording& run, const std::function<void(Sample&, int)>& change) {
  for (std::size_t i = 0; i < run.samples.size(); ++i) change(run.samples[i], static_cast<int>(i));
}

void set_gpu(Sample& sample, double use) {
  sample.gpu = use;
  sample.gpu_idle = use < 0.1 ? 1 : 0;
  sample.gpu_busy = use > 0.7 ? 1 : 0;
}

/// A minute in which a GPU is kept busy by four workers, on sixteen cores.
Recording synthetic() {
  Recording run{
      .command = {"python", "train.py"}, .mode = "watch", .label = "synthetic", .seconds = 60};
  run.ending.kind = "exit";
  run.machine = {.cores = 16,
                 .memory = 64 * gibibyte,
                 .gpus = {{"Card", 86, 8 * gibibyte}},
                 .cuda_version = 12090,
                 .gpu_measured = true};
  Script& script = run.script;
  script = {.torch = "2.8.0",
            .torch_cuda = "12.8",
            .architectures = {"sm_70", "sm_80"},
            .threads = 8,
            .loop_end = 60,
            .steps = 600,
            .step_seconds = 0.1};
  script.model = {"cuda:0", 25e6, 400, 8e11, {"train.py", 30, "loss.backward()"}};
  script.loaders = {{.place = {"train.py", 12, "DataLoader(data)"},
                     .batch_size = 64,
                     .batch_bytes = 4e7,
                     .workers = 4,
                     .prefetch = 2,
                     .start_method = "fork",
                     .per_item = true,
                     .epochs = 1,
                     .batches = 600,
                     .starts = 1,
                     .start_seconds = 0.1,
                     .wait_seconds = 0.5,
                     .between_seconds = 59,
                     .worker_cpu_seconds = 125,
                     .fetch = {600, 120, 120, 0}}};
  run.samples.resize(120);
  each_sample(run, [](Sample& sample, int i) {
    sample = {.time = (i + 1) * 0.5,
              .cpu = 2.5,
              .busiest = 0.5,
              .runnable = 0.5,
              .worker_cpu = 2,
              .workers = 4,
              .memory = 4 * gibibyte,
              .heap = gibibyte,
              .gpu_heap = gibibyte,
              .free_memory = 50 * gibibyte,
              .gpu_memory = 2 * gibibyte};
    set_gpu(sample, 0.97);
  });
  return run;
}

/// Half the time goes to waiting, while the GPU idles.
Recording starving() {
  Recording run = synthetic();
  Loader& loader = run.script.loaders[0];
  loader.wait_seconds = loader.between_seconds = 29.5;
  loader.fetch = {600, 236, 236, 0};
  loader.worker_cpu_seconds = 240;
  run.script.step_seconds = 0.05;
  each_sample(run, [](Sample& sample, int i) {
    sample.waiting = i % 2;
    sample.worker_cpu = 4;
    sample.cpu = 4.5;
    set_gpu(sample, i % 2 == 0 ? 0.98 : 0.02);
  });
  return run;
}

std::string causes(const Recording& run) {
  std::string list;
  for (const Finding& finding : diagnose(run).findings) {
    list += std::string(list.empty() ? "" : " ") + std::string(finding.cause) + ":" +
            std::string(report::name_of(finding.severity).english);
  }
  return list;
}

testing::AssertionResult says(const Recording& run, std::string_view part) {
  const std::string json = report::as_json({run, diagnose(run), Language::english});
  const std::string findings = json.substr(0, json.find("\"recording\""));
  return testing::AssertionResult(findings.find(part) != std::string::npos) << findings;
}

TEST(Synthetic, ABusyGpuHasNoFinding) { EXPECT_EQ(causes(synthetic()), ""); }

TEST(Synthetic, AStarvedGpuFollowsItsCause) {
  Recording run = starving();
  EXPECT_EQ(causes(run), "too_few_workers:critical gpu_starved:critical");
  EXPECT_EQ(diagnose(run).findings.at(0).workers, 10);
  EXPECT_TRUE(says(run, "like a comb, around a mean of 50%. Its idle gaps line up"));
  run.machine.cores = 4;
  EXPECT_EQ(causes(run), "gpu_starved:critical");
}

TEST(Synthetic, GapsShorterThanASampleAreComparedInSum) {
  Recording run = starving();
  each_sample(run, [](Sample& sample, int) { set_gpu(sample, sample.waiting = 0.5); });
  EXPECT_TRUE(says(run, "averages 50%. Waits for batches take 49%"));
}

TEST(Synthetic, WaitsThatABusyGpuHidesCostNothing) {
  Recording run = starving();
  each_sample(run, [](Sample& sample, int) { set_gpu(sample, 0.97); });
  EXPECT_EQ(causes(run), "");
}

TEST(Synthetic, WithoutTheProbeBusyWorkersShowAStarvedGpu) {
  Recording run = starving();
  run.script = {};
  EXPECT_EQ(causes(run), "");  // The GPU's use may be another program's.
  run.tree.uses_cuda = true;
  EXPECT_EQ(causes(run), "gpu_starved:warning");
}

TEST(Synthetic, SyncsMatterOnlyWhileTheGpuHasIdleTime) {
  Recording run = synthetic();
  run.script.syncs = {{"item", {"train.py", 33}}, {"__float__", {"train.py", 34}}};
  EXPECT_EQ(causes(run), "sync_every_step:info");
  each_sample(run, [](Sample& sample, int) { set_gpu(sample, 0.6); });
  EXPECT_EQ(causes(run), "sync_every_step:warning");
  EXPECT_TRUE(says(run, "In every step .item() makes"));
  EXPECT_TRUE(says(run, "So does float(), at line 34."));
}

TEST(Synthetic, ATinyModelIdlesAGpuThatIsFed) {
  Recording run = synthetic();
  run.script.model = {"cuda:0", 87, 16, 17000};
  run.script.steps = 60000;
  run.script.step_seconds = 9e-4;
  each_sample(run, [](Sample& sample, int) { set_gpu(sample, 0.08); });
  EXPECT_EQ(causes(run), "model_too_small:warning");
  run.script.model.device = "cpu";
  EXPECT_EQ(causes(run), "model_too_small:warning gpu_unused:info");
  EXPECT_TRUE(says(run, "faster on the CPU"));
}

TEST(Synthetic, TheEngineIsAdvisedUnlessItWasTried) {
  Recording run = synthetic();
  run.script.model = {"cpu", 87, 16, 17000};
  run.script.steps = 60000;
  run.script.step_seconds = 9e-4;
  EXPECT_TRUE(says(run, "sprat.torch.accelerate"));
  run.script.accelerations = {{.steps = 59998, .passes = 3}};
  EXPECT_FALSE(says(run, "sprat.torch"));
  run.script.accelerations = {{.steps = 59998, .passes = 59998}};
  EXPECT_FALSE(says(run, "sprat.torch.accelerate"));
  EXPECT_TRUE(says(run, "sprat.torch.fit"));
  run.script.accelerations = {{.left_alone = "unsupported"}};
  EXPECT_FALSE(says(run, "sprat.torch"));
}

TEST(Synthetic, ASpinningCoreIsHarmless) {
  Recording run = synthetic();
  each_sample(run, [](Sample& sample, int) { sample.busiest = 1; });
  EXPECT_EQ(causes(run), "gpu_spin_wait:info");
}

TEST(Synthetic, AnUnusedGpuSaysWhy) {
  Recording run = synthetic();
  run.script.model.device = "cpu";
  EXPECT_EQ(causes(run), "gpu_unused:warning");
  EXPECT_TRUE(says(run, "never moved"));
  run.script.gpus_hidden = true;
  EXPECT_TRUE(says(run, "CUDA_VISIBLE_DEVICES hides it"));
  run.script.torch_cuda = "13.0";
  EXPECT_TRUE(says(run, "its driver stops at CUDA 12"));
  run.machine.gpus[0].capability = 61;
  EXPECT_TRUE(says(run, "compute capability 6.1, and torch 2.8.0 is built only for sm_70, sm_80"));
  run.script.architectures.emplace_back("compute_50");
  EXPECT_FALSE(says(run, "compute capability"));
  run.script.torch_cuda = "";
  EXPECT_TRUE(says(run, "a build without CUDA"));
  run.script.steps = 0;
  run.script.model = {};
  run.script.error = "AssertionError: Torch not compiled with CUDA enabled";
  EXPECT_EQ(causes(run), "gpu_unused:critical");
}

TEST(Synthetic, GpuMemoryThatGrowsIsALeakUnlessItLevelsOff) {
  Recording run = synthetic();
  each_sample(run, [](Sample& sample, int i) { sample.gpu_heap += i * 1e7; });
  EXPECT_EQ(causes(run), "memory_leak:critical");
  EXPECT_TRUE(says(run, "GPU memory grew steadily"));
  each_sample(run,
              [](Sample& sample, int i) { sample.gpu_heap = gibibyte + std::min(i, 80) * 1e7; });
  EXPECT_EQ(causes(run), "");
}

TEST(Synthetic, AGrowingHeapIsNoLeakWhileItsAllocationsStayLevel) {
  Recording run = synthetic();
  run.script.loop_end = 40;
  each_sample(run, [](Sample& sample, int i) {
    sample.heap += i * 1e7;
    sample.allocated = gibibyte;
  });
  EXPECT_EQ(causes(run), "");
  each_sample(run, [](Sample& sample, int) { sample.allocated = sample.heap; });
  EXPECT_EQ(causes(run), "memory_leak:critical");
}

TEST(Synthetic, ACacheThatFillsInTheFirstEpochIsNoLeakThoughTheHeapCreepsOn) {
  Recording run = synthetic();
  run.script.loop_end = 40;
  Loader& loader = run.script.loaders[0];
  loader.workers = loader.starts = 0;
  loader.epochs = 3;
  each_sample(run, [](Sample& sample, int i) {
    sample.heap += i * 1e6;
    sample.allocated = gibibyte + std::min(sample.time, 15.0) * 1e8;
  });
  EXPECT_EQ(causes(run).find("memory_leak"), std::string::npos);
  loader.epochs = 30;
  EXPECT_NE(causes(run).find("memory_leak"), std::string::npos);
}

TEST(Synthetic, SwappingAndAFullMachine) {
  Recording run = synthetic();
  each_sample(run, [](Sample& sample, int) { sample.free_memory = 2 * gibibyte; });
  EXPECT_EQ(causes(run), "memory_pressure:info");
  EXPECT_TRUE(says(run, "Other programs hold most of it"));
  each_sample(run, [](Sample& sample, int) {
    sample.swapped = 20 * gibibyte;
    sample.swapped_in = 5e7;
  });
  EXPECT_EQ(causes(run), "memory_pressure:critical");
  EXPECT_TRUE(says(run, "Up to 20 GiB of the script was in swap"));
}

TEST(Synthetic, AKillIsBlamedOnMemoryOnlyIfTheSystemCountedOne) {
  Recording run = synthetic();
  run.ending = {"signal", 137, "SIGKILL"};
  EXPECT_EQ(causes(run), "");
  run.tree.memory_kills = 1;
  EXPECT_EQ(causes(run), "memory_pressure:critical");
  run.ending = {"exit"};
  EXPECT_EQ(causes(run), "");
}

TEST(Synthetic, ProcessesThatTrainTogetherShareTheCores) {
  Recording run = synthetic();
  run.script.loaders[0].workers = 16;
  EXPECT_EQ(causes(run), "");
  run.tree.trainers = 4;
  EXPECT_EQ(causes(run), "too_many_workers:warning");
}

TEST(Synthetic, FindingsOfOneWeightKeepTheirOrder) {
  Recording run = synthetic();
  run.script = {};
  run.tree.openmp = {"libgomp.so", "libiomp5.so"};
  each_sample(run, [](Sample& sample, int) { sample.cpu = sample.workers = 40; });
  const std::vector<Finding> findings = diagnose(run).findings;
  ASSERT_EQ(causes(run), "too_many_workers:warning duplicate_openmp:warning");
  EXPECT_EQ(findings[0].weight, findings[1].weight);
}

TEST(Synthetic, TrialsGiveOneCauseForEachLoaderAndNoOtherCheckRuns) {
  Recording run = starving();
  run.mode = "try";
  Tuning& tuning = run.script.loaders[0].tuning;
  for (const auto& [workers, expected] : {std::pair{2.0, "too_many_workers:warning"},
                                          {4.0, "worker_respawn:warning"},
                                          {8.0, "too_few_workers:warning"}}) {
    tuning = {.given_workers = 4, .workers = workers, .persistent = true};
    tuning.trials = {{.workers = 4, .batch_seconds = 2},
                     {.workers = workers, .persistent = true, .batch_seconds = 1}};
    EXPECT_EQ(causes(run), expected);
    EXPECT_EQ(diagnose(run).findings.at(0).place.line, 12);
  }
}

TEST(Replay, ExtraMeasurementsAreSavedOnlyIfThereAreAny) {
  Recording run = synthetic();
  EXPECT_EQ(to_json(run).dump().find("extra"), std::string::npos);
  run.script.extra.values["a"] = 1;
  run.script.loaders[0].extra.values["b"] = 0.5;
  run.tree.extra.values["c"] = 3;
  const auto replayed = [&] {
    return read_saved_run(report::as_json({run, {}, Language::english}), "run.json");
  };
  EXPECT_EQ(replayed().script.extra["a"], 1);
  EXPECT_EQ(replayed().script.loaders[0].extra["b"], 0.5);
  EXPECT_EQ(replayed().tree.extra["c"], 3);
  EXPECT_EQ(replayed().tree.extra["a"], 0);
  run.tree.extra.values["c"] = -1;
  EXPECT_THROW(replayed(), std::runtime_error);
}

/// Sets some numbers to extremes, as a damaged or edited file might have them.
void damage(nlohmann::ordered_json& json, std::mt19937& random) {
  constexpr std::array extremes = {0.0, 1e-300, 0.5, 1.0, 3.0, 1e9, 1e18};
  if (json.is_number() && random() % 8 == 0) json = extremes[random() % extremes.size()];
  if (json.is_array() && random() % 40 == 0) json.clear();
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    if (item.key() != "time") damage(item.value(), random);
  }
}

TEST(Replay, AnyRecordingThatIsAcceptedCanBeExplained) {
  Recording original = starving();
  original.samples.resize(12);
  original.script.syncs = {{"item"}};
  original.script.network = {{8, 4, 1}, "relu", false, 64, "sgd"};
  original.script.loaders[0].tuning.trials = {{.workers = 1, .batch_seconds = 1}};
  original.rerun = {2, 1, 1, {}, {{"a.csv", 1e5, 2}}};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 200; ++round) {
    nlohmann::ordered_json json = to_json(original);
    damage(json, random);
    Recording run;
    try {
      run = read_saved_run(R"({"format_version":1,"recording":)" + json.dump() + "}", "run.json");
    } catch (const std::runtime_error&) {
      continue;
    }
    ++accepted;
    const Diagnosis diagnosis = diagnose(run);
    const report::DoctorReport report{run, diagnosis, static_cast<Language>(round % 2)};
    const std::string text = as_text(report, {});
    EXPECT_EQ(text.find("nan"), std::string::npos) << text;
    EXPECT_FALSE(as_html(report).empty());
    for (const Finding& finding : diagnosis.findings) {
      EXPECT_FALSE(finding.evidence.empty() || finding.fix.empty()) << text;
    }
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace sprat::doctor
