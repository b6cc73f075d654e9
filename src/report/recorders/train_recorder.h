// --tensorboard and --report for `sprat train`.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/recorders/recorder.h"
#include "report/recorders/trace.h"
#include "sprat/train.h"

namespace sprat::report {

class TrainRecorder final : public Observer {
 public:
  /// `data` names the table. See `Recorder` for the rest.
  TrainRecorder(ReportPaths paths, std::string program, const std::string& data, Observer& console);

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override { recorder_.warn(warning); }
  void on_progress(const Progress& progress, std::span<const double> losses) override;

  /// Each throws if a report could not be written.
  void finish(const TrainReport& report, const ModelSummary& model, const std::string& model_path);
  /// For a run that `cause` ended. Writes nothing if it took no step.
  void finish(const Error& cause);

 private:
  void log_losses(EventWriter& events, const Progress& progress, std::span<const double> losses);
  void log_mean(EventWriter& events, std::size_t steps_done);
  void show_losses(Page& page, const std::string& measure) const;

  Recorder recorder_;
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

}  // namespace sprat::report
