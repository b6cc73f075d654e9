// What an operation writes beside its result: --log-steps, --tensorboard and --report.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/result.h"
#include "report/paths.h"
#include "report/recorders/recorder.h"
#include "report/text/step_log.h"
#include "sprat/assessment.h"
#include "sprat/train.h"
#include "sprat/tune.h"

namespace sprat::report {

class TrainRecorder;

/// Passes every event on to `next`. No file is touched before the first step, and a file that
/// fails does not end the run. A closed pipe does, as in `--log-steps - | head`.
class TrainFiles final : public Observer {
 public:
  /// `program` is "sprat 0.1.0", and `data` names the table.
  TrainFiles(std::optional<std::string> log_steps, const ReportPaths& reports,
             const std::string& program, const std::string& data, Observer& next);
  ~TrainFiles() override;

  /// For a run with --checkpoint or --resume: see `StepLog::grow_in_place`.
  void keep_log_in_step();

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  void on_progress(const Progress& progress, std::span<const double> losses) override;
  bool should_stop() override { return next_.should_stop(); }

  /// Completes each file that it can, and returns why the others failed. `model_path` is empty if
  /// the model was not saved.
  [[nodiscard]] std::vector<Error> finish(const TrainReport& report, const ModelSummary& model,
                                          const std::string& model_path);
  /// The same for a run that `cause` ended: the steps up to a divergence or a Ctrl-C are worth
  /// having.
  [[nodiscard]] std::vector<Error> finish(const Error& cause);

 private:
  void drop_log(const Error& cause);
  template <typename... Outcome>
  std::vector<Error> finish_with(const Outcome&... outcome);

  Observer& next_;
  std::optional<StepLog> log_;
  std::unique_ptr<TrainRecorder> recorder_;
  std::vector<Error> failures_;
};

/// Passes every event on to `next`, and with a path, keeps what the page needs.
class TuneRecorder final : public Observer {
 public:
  /// `program` is "sprat 0.1.0", and `data` names the table.
  TuneRecorder(const std::optional<std::string>& page, const std::string& program,
               const std::string& data, Observer& next);

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  void on_search(const SearchProgress& progress) override;
  bool should_stop() override { return next_.should_stop(); }

  /// Writes the page, if one is wanted.
  void finish(const TuneReport& report);

 private:
  Observer& next_;
  std::string title_;
  std::optional<Recorder> recorder_;
  std::vector<Point> leaders_;  ///< The leading trial's loss over time, as a staircase.
};

class BenchRecorder final : public bench::BenchObserver {
 public:
  /// As for `Recorder`.
  BenchRecorder(ReportPaths paths, std::string program, Observer& console)
      : recorder_(std::move(paths), std::move(program), console) {}

  void on_note(const std::string& topic, const std::string& text) override {
    recorder_.note(topic, text);
  }
  void on_warning(const Warning& warning) override { recorder_.warn(warning); }
  void on_start(const bench::BenchResult& result) override;
  void on_timing(const bench::Timing& timing) override;

  /// Throws if a report could not be written.
  void finish(const bench::BenchResult& result);

 private:
  Recorder recorder_;
  std::string benchmark_;
};

/// `program` is "sprat 0.1.0", and `data` names the table.
void write_assessment(const std::string& path, const Assessment& assessment,
                      const ModelSummary& model, const std::string& program,
                      const std::string& data);

}  // namespace sprat::report
