// What --tensorboard and --report do for any operation.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/text.h"
#include "report/html/page.h"
#include "report/paths.h"
#include "report/recorders/usage.h"
#include "report/tensorboard/event_file.h"
#include "sprat/observer.h"

namespace sprat::report {

/// Passes every event on to `next`. If a report is wanted, it also keeps the notes, the warnings
/// and the use of the machine. Nothing is written until the first `log`, and a failure to write is
/// held back until `write_reports`, so that it cannot end the work.
class Recorder : public Observer {
 public:
  /// `program` is "sprat 0.1.0".
  Recorder(ReportPaths paths, std::string program, Observer& next);

  bool recording() const { return sampler_ != nullptr; }

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  bool should_stop() override { return next_.should_stop(); }

 protected:
  Observer& next() const { return next_; }
  /// Since the recording began.
  double seconds() const { return sampler_->seconds(); }

  /// For a file that has failed while the work goes on.
  void warn_unwritten(const Error& error);
  /// Calls `write` if TensorBoard's file is wanted and has not failed.
  void log(FunctionRef<void(EventWriter&)> write);
  /// Gives TensorBoard `outcome` as text, and writes the page that `compose` fills. Tries both,
  /// then throws if either failed.
  void write_reports(const std::string& title, const std::string& outcome,
                     FunctionRef<void(Page&)> compose);

  // For `compose`.
  void show_warnings(Page& page) const { page.warnings(warnings_); }
  void show_notes(Page& page) const;
  void show_usage(Page& page, const std::vector<Marker>& markers = {}) const {
    plot_usage(page, sampler_->finish(), markers);
  }

 private:
  void catch_up(EventWriter& events, const std::string& outcome);

  ReportPaths paths_;
  std::string program_;
  Observer& next_;
  EventWriter::Clock::time_point started_ = EventWriter::Clock::now();
  std::unique_ptr<UsageSampler> sampler_;
  TextRows notes_;
  std::vector<Warning> warnings_;
  std::optional<EventWriter> events_;
  std::optional<Error> failure_;
  double next_flush_ = 0;
  std::string logged_text_;
};

}  // namespace sprat::report
