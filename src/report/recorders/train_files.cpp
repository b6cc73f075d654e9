#include "report/recorders.h"

#include "report/recorders/train_recorder.h"

namespace sprat::report {

TrainFiles::TrainFiles(std::optional<std::string> log_steps, const ReportPaths& reports,
                       const std::string& program, const std::string& data, Observer& next)
    : next_(next) {
  if (log_steps) log_.emplace(std::move(*log_steps));
  if (reports.any()) recorder_ = std::make_unique<TrainRecorder>(reports, program, data, next);
}

TrainFiles::~TrainFiles() = default;

void TrainFiles::keep_log_in_step() {
  if (log_) log_->grow_in_place();
}

void TrainFiles::on_note(const std::string& topic, const std::string& text) {
  next_.on_note(topic, text);
  if (recorder_) recorder_->on_note(topic, text);
}

void TrainFiles::on_warning(const Warning& warning) {
  next_.on_warning(warning);
  if (recorder_) recorder_->on_warning(warning);
}

void TrainFiles::on_progress(const Progress& progress, std::span<const double> losses) {
  next_.on_progress(progress, losses);
  if (recorder_) recorder_->on_progress(progress, losses);
  try {
    if (log_) log_->add(progress, losses, *this);
  } catch (const system::ClosedPipe& error) {
    // Ctrl-C ends the pipe's reader too, and must still leave a model.
    log_.reset();
    if (!should_stop()) throw;
    drop_log(error);
  } catch (const Error& error) {
    drop_log(error);
  }
}

void TrainFiles::drop_log(const Error& cause) {
  failures_.push_back(cause);
  log_.reset();
  on_warning(write_warning(cause));
}

template <typename... Outcome>
std::vector<Error> TrainFiles::finish_with(const Outcome&... outcome) {
  try {
    if (log_) log_->finish();
  } catch (const Error& error) {
    failures_.push_back(error);
  }
  try {
    if (recorder_) recorder_->finish(outcome...);
  } catch (const Error& error) {
    failures_.push_back(error);
  }
  return failures_;
}

std::vector<Error> TrainFiles::finish(const TrainReport& report, const ModelSummary& model,
                                      const std::string& model_path) {
  return finish_with(report, model, model_path);
}

std::vector<Error> TrainFiles::finish(const Error& cause) { return finish_with(cause); }

}  // namespace sprat::report
