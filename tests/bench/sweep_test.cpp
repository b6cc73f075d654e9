// The sweep, on a CPU and on a copy of it with a planted fault.
#include <gmock/gmock.h>

#include <limits>

#include "backend/cpu/cpu.h"
#include "base/error.h"
#include "bench/bench.h"
#include "runtime/context.h"

namespace sprat::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum class Fault { none, one_element, not_a_number, nothing_fetched, frozen_layer, lost };

class FaultyMultiplier final : public Multiplier {
 public:
  FaultyMultiplier(std::unique_ptr<Multiplier> real, Fault fault)
      : real_(std::move(real)), fault_(fault) {}

  std::string name() const override { return "BLAS"; }
  void load(std::span<const float> a, std::span<const float> b) override { real_->load(a, b); }
  void multiply(std::size_t times) override { real_->multiply(times); }
  void fetch(std::span<float> c) override {
    if (fault_ != Fault::nothing_fetched) real_->fetch(c);
    if (fault_ == Fault::one_element) c[c.size() / 3] += 0.05F;
    if (fault_ == Fault::not_a_number) c[0] = std::numeric_limits<float>::quiet_NaN();
  }

 private:
  std::unique_ptr<Multiplier> real_;
  Fault fault_;
};

/// Its own product is sound; its yardstick and its trainer have the fault.
class FaultyBackend final : public Backend {
 public:
  FaultyBackend(ThreadPool& pool, Fault fault) : real_(cpu::make_backend(pool)), fault_(fault) {}

  std::string device() const override { return "x:0"; }
  std::string detail() const override { return {}; }
  double bytes_needed(const Network&, std::size_t) const override { return 0; }
  std::unique_ptr<Predictor> predictor(const Network&, std::span<const Parameters>) override {
    return nullptr;
  }

  std::unique_ptr<Trainer> trainer(const Job& job, const Dataset& data) override {
    job_ = job;
    if (fault_ == Fault::frozen_layer) job_.members.back().rates[0] = {};
    return real_->trainer(job_, data);
  }

  std::vector<std::unique_ptr<Multiplier>> multipliers(std::size_t side) override {
    if (fault_ == Fault::lost && side > 8) fail("the device is lost.");
    auto list = real_->multipliers(side);
    list.push_back(
        std::make_unique<FaultyMultiplier>(std::move(real_->multipliers(side)[0]), fault_));
    return list;
  }

 private:
  std::unique_ptr<Backend> real_;
  Fault fault_;
  Job job_;
};

struct Listener final : BenchObserver {
  void on_note(const std::string& topic, const std::string& text) override {
    if (topic == "stop") notes.push_back(text);
  }
  void on_timing(const Timing& timing) override {
    timed.push_back(timing.device + " " + timing.library + std::to_string(timing.size));
  }
  bool should_stop() override { return timed.size() >= stop_after; }

  std::vector<std::string> notes;
  std::vector<std::string> timed;
  std::size_t stop_after = 1000;
};

class Sweep : public testing::Test {
 protected:
  BenchResult run(BenchRequest request, Fault fault) {
    request.quick = true;
    request.options.device = "cpu";
    Context context(request.options, &listener);
    std::vector<Contender> contenders;
    contenders.push_back({{.id = "cpu"}, cpu::make_backend(context.pool())});
    contenders.push_back({{.id = "x:0", .gpu = true, .memory = 10'000},
                          std::make_unique<FaultyBackend>(context.pool(), fault)});
    return bench(request, contenders, context, listener);
  }

  Listener listener;
};

TEST_F(Sweep, TimesEachDeviceAndYardstickInOrderOfSize) {
  const BenchResult result = run({.sizes = {20, 3, 20}}, Fault::none);
  EXPECT_THAT(listener.timed,
              ElementsAre("cpu 3", "x:0 3", "x:0 BLAS3", "cpu 20", "x:0 20", "x:0 BLAS20"));
  EXPECT_EQ(result.failures, 0);
  EXPECT_DOUBLE_EQ(result.timings.back().gflops * result.timings.back().seconds, 16000e-9);
}

TEST_F(Sweep, AWrongProductGetsNoTime) {
  for (const Fault fault : {Fault::one_element, Fault::not_a_number, Fault::nothing_fetched}) {
    listener.timed.clear();
    const BenchResult result = run({.sizes = {64}}, fault);
    EXPECT_THAT(listener.timed, ElementsAre("cpu 64", "x:0 64"));
    ASSERT_EQ(result.failures, 1);
    EXPECT_EQ(result.warnings.at(0).code, "wrong_result");
    EXPECT_THAT(result.warnings[0].message,
                HasSubstr("BLAS on x:0 gave a wrong result at size 64"));
  }
}

TEST_F(Sweep, TrainingThatSkipsOneLayerOfOneMemberGetsNoTime) {
  BenchRequest request = {.benchmark = Benchmark::train, .sizes = {24}};
  request.options.members = 3;
  request.options.batch_size = 10;
  EXPECT_EQ(run(request, Fault::frozen_layer).warnings.at(0).code, "wrong_result");
  EXPECT_THAT(listener.timed, ElementsAre("cpu 24"));
  EXPECT_EQ(run(request, Fault::none).failures, 0);
}

TEST_F(Sweep, ALostDeviceLeavesTheOthersRunning) {
  const BenchResult result = run({.sizes = {8, 9, 10}}, Fault::lost);
  EXPECT_THAT(listener.timed, ElementsAre("cpu 8", "x:0 8", "x:0 BLAS8", "cpu 9", "cpu 10"));
  ASSERT_EQ(result.failures, 1);
  EXPECT_EQ(result.warnings.at(0).message, "x:0 failed at size 9: the device is lost.");
}

TEST_F(Sweep, EachDeviceStopsAtItsMemory) {
  BenchRequest request;
  request.options.memory = 40'000;
  EXPECT_EQ(run(request, Fault::none).failures, 0);
  EXPECT_THAT(listener.timed, ElementsAre("cpu 16", "x:0 16", "x:0 BLAS16", "cpu 32"));
  EXPECT_THAT(listener.notes,
              ElementsAre("x:0: size 32 would need more than half of its memory",
                          "cpu: size 64 would need 144 KiB of memory, but --memory allows 39 KiB"));
}

TEST_F(Sweep, ATimeLimitThatHasPassedLeavesTheFirstSize) {
  BenchRequest request;
  request.options.time_limit = 1e-9;
  run(request, Fault::none);
  EXPECT_THAT(listener.timed, ElementsAre("cpu 16", "x:0 16"));
  EXPECT_EQ(listener.notes.size(), 2);
  EXPECT_THAT(listener.notes, testing::Each(HasSubstr("size 32 would pass --time-limit")));
}

TEST_F(Sweep, AnInterruptKeepsWhatWasTimed) {
  listener.stop_after = 2;
  const BenchResult result = run({}, Fault::none);
  EXPECT_TRUE(result.interrupted);
  EXPECT_EQ(result.timings.size(), 2);
  EXPECT_EQ(result.failures, 0);
}

}  // namespace
}  // namespace sprat::bench
