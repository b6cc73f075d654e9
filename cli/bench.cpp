#include "bench/bench.h"

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "report/recorders.h"

namespace sprat::cli {
namespace {

/// Shows each timing as it comes, and passes events on to the console and the reports.
class BenchWatch final : public bench::BenchObserver {
 public:
  BenchWatch(report::Console& console, const Given& common)
      : console_(console),
        quiet_(common.quiet),
        taken_(common.json || common.report == "-"),
        recorder_(report_paths(common), program_name(), console) {}

  void on_note(const std::string& topic, const std::string& text) override {
    recorder_.on_note(topic, text);
  }
  void on_warning(const Warning& warning) override { recorder_.on_warning(warning); }

  void on_start(const bench::BenchResult& result) override {
    for (const Device& device : result.devices)
      console_.on_note("device", device.id + ": " + report::describe_device(device, result));
    show(report::timing_line(report::timing_titles()));
    if (recorder_.recording()) recording_.emplace();
    recorder_.on_start(result);
  }

  void on_timing(const bench::Timing& timing) override {
    show(report::timing_line(report::timing_cells(timing)));
    recorder_.on_timing(timing);
  }

  bool should_stop() override { return system::interrupt_requested(); }

  void finish(const bench::BenchResult& result) {
    if (!result.crossovers.empty()) show("\n");
    for (const std::string& sentence : report::verdicts(result)) show(sentence + "\n");
    recorder_.finish(result);
  }

 private:
  /// If standard output is taken, the table is only progress.
  void show(const std::string& text) const { print_text(text, taken_, quiet_); }

  report::Console& console_;
  bool quiet_;
  bool taken_;
  report::BenchRecorder recorder_;
  std::optional<system::DeferredInterrupt> recording_;
};

class Bench final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("BENCHMARK", "matmul (products of square matrices) or train (training steps)",
                   benchmark_, names_of<bench::Benchmark>);
    flags.flag("--quick", "Fewer sizes and samples: a few seconds", [&] { request_.quick = true; });
    flags.option("--sizes", "N,N", "Matrices' sides or layers' widths [powers of two]",
                 [&](const Value& given) {
                   for (const std::string& item : given.list())
                     request_.sizes.push_back(Value{given.flag, item}.whole());
                   if (request_.sizes.empty()) given.reject("sizes such as 64,256");
                 });
  }

  int run(report::Console& console) override {
    request_.benchmark = static_cast<bench::Benchmark>(
        Value{"BENCHMARK", benchmark_}.choice(names_of<bench::Benchmark>));
    request_.options = common;
    check_paths(common.json, {}, {{"--report", common.report}});
    report::check_tensorboard_folder(report_paths(common));

    BenchWatch watch(console, common);
    const bench::BenchResult result = bench::bench(request_, watch);
    if (common.json && !result.interrupted) print(report::as_json(result));
    watch.finish(result);
    if (result.interrupted) throw Error("interrupted.", "", Error::Kind::interrupted);
    if (result.failures > 0)
      fail(fmt::format("{} failed, as the warnings say.", count_of(result.failures, "trial")));
    return 0;
  }

 private:
  std::string benchmark_;
  bench::BenchRequest request_;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace sprat::cli
