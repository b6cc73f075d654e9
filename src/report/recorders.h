// What an operation writes beside its result: --log-steps, --tensorboard and --report.
#pragma once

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

/// No file is touched before the first step, and a file that fails does not end the run. A closed
/// pipe does, as in `--log-steps - | head`.
class TrainRecorder final : public Recorder {
 public:
  /// `data` names the table.
  TrainRecorder(std::optional<std::string> log_steps, const ReportPaths& reports,
                const std::string& program, const std::string& data, Observer& next);

  /// For a run with --checkpoint or --resume: see `StepLog::grow_in_place`.
  void keep_log_in_step() {
    if (step_log_) step_log_->grow_in_place();
  }

  void on_progress(const Progress& progress, std::span<const double> losses) override;

  /// Completes each file that it can, and returns why the others failed. `model_path` is empty if
  /// the model was not saved.
  [[nodiscard]] std::vector<Error> finish(const TrainReport& report, const ModelSummary& model,
                                          const std::string& model_path);
  /// The same for a run that `cause` ended: the steps up to a divergence or a Ctrl-C are worth
  /// having.
  [[nodiscard]] std::vector<Error> finish(const Error& cause);

 private:
  void record(const Progress& progress, std::span<const double> losses);
  void log_losses(EventWriter& events, const Progress& progress, std::span<const double> losses);
  void log_mean(EventWriter& events, std::size_t steps_done);
  void show_losses(Page& page, const std::string& measure) const;
  std::vector<Error> write_files(const std::string& outcome, bool with_reports,
                                 FunctionRef<void(Page&)> compose);

  std::optional<StepLog> step_log_;
  std::vector<Error> failures_;
  std::string title_;
  Progress last_;
  double last_seconds_ = 0;                ///< When `last_` came.
  std::optional<double> resumed_seconds_;  ///< When a resumed run took up its steps.
  Trace training_;                         ///< Against epochs, as is the next.
  Trace validation_;

  // Steps whose mean loss TensorBoard has not been given yet, and when it was last given one.
  std::size_t unlogged_steps_ = 0;
  double unlogged_sum_ = 0;
  double logged_at_ = 0;
};

class TuneRecorder final : public Recorder {
 public:
  /// `data` names the table.
  TuneRecorder(const std::optional<std::string>& page, const std::string& program,
               const std::string& data, Observer& next);

  void on_search(const SearchProgress& progress) override;

  /// Writes the page, if one is wanted.
  void finish(const TuneReport& report);

 private:
  std::string title_;
  std::vector<Point> leaders_;  ///< The leading trial's loss over time, as a staircase.
};

class BenchRecorder final : public Recorder {
 public:
  using Recorder::Recorder;

  void on_start(const bench::BenchResult& result);
  void on_timing(const bench::Timing& timing);

  /// Throws if a report could not be written.
  void finish(const bench::BenchResult& result);

 private:
  std::string benchmark_;
};

/// `program` is "sprat 0.1.0", and `data` names the table.
void write_assessment(const std::string& path, const Assessment& assessment,
                      const ModelSummary& model, const std::string& program,
                      const std::string& data);

}  // namespace sprat::report
