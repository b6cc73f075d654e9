#include "bench/bench.h"

#include "base/language.h"
#include "commands.h"
#include "report/recorders.h"

namespace sprat::cli {
namespace {

/// Shows each timing as it comes, and passes events on to the console and the reports.
class BenchWatch final : public bench::BenchObserver {
 public:
  BenchWatch(report::Console& console, const Arguments& given)
      : console_(console),
        quiet_(given.quiet),
        taken_(given.json || given.report == "-"),
        recorder_({given.tensorboard, given.report}, program_name(), console) {}

  void on_note(const std::string& topic, const std::string& text) override {
    recorder_.on_note(topic, text);
  }
  void on_warning(const Warning& warning) override { recorder_.on_warning(warning); }

  void on_start(const bench::BenchResult& result) override {
    for (const Device& device : result.devices)
      console_.on_note("device", tr("{}: {}", device.id, report::describe_device(device, result)));
    show(report::timing_line(report::timing_titles()));
    if (recorder_.recording()) recording_.emplace();
    recorder_.on_start(result);
  }

  void on_timing(const bench::Timing& timing) override {
    show(report::timing_line(report::timing_cells(timing)));
    recorder_.on_timing(timing);
  }

  bool should_stop() override { return system::interrupt_requested() || unwanted_; }

  /// Whether the table's reader has gone, and no report needs the rest.
  bool unwanted() const { return unwanted_; }

  void finish(const bench::BenchResult& result) {
    if (!result.crossovers.empty()) show("\n");
    for (const std::string& sentence : report::verdicts(result)) show(sentence + "\n");
    recorder_.finish(result);
  }

 private:
  /// If standard output is taken, the table is only progress.
  void show(const std::string& text) {
    if (!print_text(text, taken_, quiet_) && !recorder_.recording()) unwanted_ = true;
  }

  report::Console& console_;
  bool quiet_;
  bool taken_;
  bool unwanted_ = false;
  report::BenchRecorder recorder_;
  std::optional<system::DeferredInterrupt> recording_;
};

}  // namespace

int run_bench(const Arguments& given, report::Console& console) {
  const bench::BenchRequest request = {from_name<bench::Benchmark>(given.benchmark).value(), given,
                                       given.quick, given.sizes};
  check_paths(given, {});

  BenchWatch watch(console, given);
  const bench::BenchResult result = bench::bench(request, watch);
  if (watch.unwanted()) return 0;
  if (given.json && !result.interrupted) print(report::as_json(result));
  watch.finish(result);
  if (result.interrupted) throw Error(tr("interrupted."), "", Error::Kind::interrupted);
  if (result.failures > 0)
    fail(tr("{} failed, as the warnings say.", count_of(result.failures, "trial")));
  return 0;
}

}  // namespace sprat::cli
