// What --tensorboard and --report do for any operation.
#pragma once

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

/// For a file that has failed while the work goes on.
Warning write_warning(const Error& error);

/// Keeps the notes, the warnings and the use of the machine. Nothing is written until the first
/// `log`, and a failure to write is held back until `finish`, so that it cannot end the work.
class Recorder {
 public:
  /// `console` is told at once if TensorBoard's file fails. `program` is "sprat 0.1.0".
  Recorder(ReportPaths paths, std::string program, Observer& console);

  void note(const std::string& topic, const std::string& text) { notes_.push_back({topic, text}); }
  void warn(const Warning& warning) { warnings_.push_back(warning); }

  /// Since the recording began.
  double seconds() const { return sampler_.seconds(); }

  /// Calls `write` if TensorBoard's file is wanted and has not failed.
  void log(FunctionRef<void(EventWriter&)> write);

  /// Gives TensorBoard `outcome` as text, and writes the page that `compose` makes. Tries both,
  /// then throws if either failed.
  void finish(const std::string& outcome, FunctionRef<Page()> compose);

  // For `compose`.
  Page blank_page(const std::string& title) const;
  void show_warnings(Page& page) const;
  void show_notes(Page& page) const;
  void show_usage(Page& page, const std::vector<Marker>& markers);

 private:
  void catch_up(EventWriter& events, const std::string& outcome);

  ReportPaths paths_;
  std::string program_;
  Observer& console_;
  EventWriter::Clock::time_point started_ = EventWriter::Clock::now();
  UsageSampler sampler_;
  TextRows notes_;
  std::vector<Warning> warnings_;
  std::optional<EventWriter> events_;
  std::optional<Error> failure_;
  double next_flush_ = 0;
  std::string logged_text_;
};

}  // namespace sprat::report
