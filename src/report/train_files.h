// What a training run writes beside its model: --log-steps, --tensorboard and --report.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/report_paths.h"
#include "report/step_log.h"
#include "sprat/train.h"

namespace sprat {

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

}  // namespace sprat
